"""Which views are encoded, look by look. Looks are 2 s apart."""

import itertools

import numpy as np
import pytest

from streamd.core.views import WHOLE_PICTURE, Box, box_of, zone_of, zones_holding
from streamd.demo.slideshow import frames
from streamd.records.zones import Zone
from streamd.sampling.cells import cells_of, inside
from streamd.sampling.crops import MOST_CROPS
from streamd.sampling.motion import Motion
from streamd.sampling.view_selection import ViewSelector

(WALL,) = frames([("bricks", 1)], (224, 224), 1)
TREE = Box(0, 0, 0.3, 0.45)
TRUCK = Box(0.2, 0.2, 0.9, 1)
DOOR = Zone(name="door", box=[0.45, 0.5, 0.55, 0.7])
YARD = Zone(name="Yard", box=[0.4, 0.1, 1, 1])


def figure(left=0.5, top=0.55):
    return Box(left, top, left + 0.025, top + 0.1)


class Camera:
    def __init__(self, zones=(), size=(1920, 1080), resumed=(), spare=False):
        self.motion = Motion()
        self.selector = ViewSelector(zones, resumed, self.motion)
        self.size, self.spare, self.time = size, spare, -2
        self.random = np.random.default_rng(0)

    def look(self, *things, swaying=None, light=0):
        picture = WALL + self.random.normal(light, 2, WALL.shape)
        for thing in things:
            picture[inside(thing, picture)] = 200, 20, 20
        if swaying:
            place = inside(swaying, picture)
            picture[place] = self.random.uniform(0, 255, picture[place].shape)
        picture[4:10, 200:205] = 255 * (self.time % 4 == 0)  # A clock's seconds.
        self.time += 2
        encodes = itertools.chain([True], itertools.repeat(self.spare))
        pixels = picture.clip(0, 255).astype(np.uint8)
        self.motion.see(cells_of(pixels), self.time)
        return self.selector.choose(pixels, self.time, self.size, encodes)

    def settle(self, *things, **options):
        return [self.look(*things, **options) for _ in range(6)][-1]


def shows(choice, thing):
    return any(box_of(part).holds(thing) for part in choice.parts if not zone_of(part))


def cost(choice):
    return len(choice.encoded) + bool(choice.crops)


@pytest.mark.parametrize("size", [(1920, 1080), (480, 272)])
def test_a_crop_counts_while_its_thing_stands_and_no_longer(size):
    camera = Camera(size=size)
    assert cost(camera.settle()) == 0
    arrival = camera.look(figure())
    assert (arrival.crops, arrival.cause) == (arrival.parts, "stirring")
    assert shows(arrival, figure()) and box_of(arrival.parts[0]).height < 0.25
    standing = [camera.look(figure()) for _ in range(100)]
    assert all(each.parts == arrival.parts for each in standing)
    assert [name for each in standing for name in each.encoded + each.crops] == [WHOLE_PICTURE] * 4
    assert camera.look().parts == camera.settle().parts == []


@pytest.mark.parametrize("spare", [False, True])
def test_a_walker_is_followed_and_the_whole_picture_still_has_its_turn(spare):
    camera = Camera(spare=spare)
    camera.settle()
    walk = [(place, camera.look(place)) for place in map(figure, np.arange(0.1, 0.9, 0.08))]
    assert all((cost(choice), len(choice.parts)) == (1 + spare, 1) for _, choice in walk)
    assert sum(shows(choice, place) for place, choice in walk) == (10 if spare else 5)
    assert sum(choice.encoded == [WHOLE_PICTURE] for _, choice in walk) == (10 if spare else 5)


def test_a_large_thing_gets_no_crop():
    camera = Camera(spare=True)
    camera.settle()
    looks = [camera.look(TRUCK), camera.look(TRUCK), camera.look(), camera.look()]
    assert [each.encoded + each.crops for each in looks] == [[WHOLE_PICTURE], []] * 2


def test_a_busy_picture_is_encoded_whole_at_every_look():
    camera = Camera(spare=True)
    for number in range(12):
        choice = camera.look(figure(0.9, number / 20), swaying=Box(0, 0, 0.8, 1))
        assert (choice.encoded, choice.parts) == ([WHOLE_PICTURE], [])


def test_a_swaying_tree_does_not_hide_a_visitor():
    camera = Camera(spare=True)
    camera.settle(swaying=TREE)
    looks = [camera.look(figure(), swaying=TREE) for _ in range(40)]
    assert all(shows(each, figure()) for each in looks)
    assert not shows(camera.look(swaying=TREE), figure())


@pytest.mark.parametrize("interruption", [([TRUCK], 0), ([figure()], 40)], ids=["truck", "lights"])
def test_a_standing_thing_is_found_again_at_the_look_after_an_interruption(interruption):
    things, light = interruption
    camera = Camera()
    camera.settle()
    for _ in range(10):  # Long enough for the background to take it in.
        camera.settle(figure())
    camera.look(*things, light=light)
    assert shows([camera.look(figure(), light=light) for _ in range(2)][-1], figure())


def test_the_place_that_a_thing_has_left_gets_no_crop():
    camera = Camera()
    for _ in range(10):  # In its first minute, the background takes in whatever stands.
        camera.settle()
    camera.settle(Box(0, 0, 0.4, 1), figure())
    camera.look(figure())
    assert [camera.look().parts for _ in range(3)] == [[]] * 3
    assert shows(camera.look(figure()), figure())


def test_things_that_come_together_share_one_encode_and_count_up_to_a_limit():
    camera, things = Camera(spare=True), [figure(left) for left in np.arange(0.05, 0.95, 0.11)]
    camera.settle()
    crowd = camera.look(*things[:4])
    assert cost(crowd) == 2 and all(shows(crowd, each) for each in things[:4])
    for count in range(5, len(things) + 1):
        last = camera.settle(*things[:count])
    assert (cost(last), len(last.parts), shows(last, things[-1])) == (0, MOST_CROPS, True)


def test_a_shift_of_exposure_does_not_hide_a_visitor():
    camera = Camera(spare=True)
    camera.settle()
    assert shows(camera.look(figure(), light=15), figure())


def test_a_crop_outlives_its_connection():
    camera = Camera()
    camera.settle()
    before = camera.settle(figure()).parts
    camera = Camera(resumed=list(map(box_of, before)))
    looks = [camera.look(figure()) for _ in range(3)]
    assert [each.encoded + each.crops for each in looks] == [[WHOLE_PICTURE], before, []]
    assert all(each.parts == before for each in looks)
    after = camera.look()
    assert after.crops == after.parts


def test_only_the_zones_that_change_are_encoded():
    camera = Camera([DOOR], spare=True)
    assert list(map(zone_of, camera.look().encoded)) == ["", "door"]
    assert "door" not in map(zone_of, camera.look(figure(0.1)).encoded)
    camera.settle()
    choice = camera.look(figure())
    assert (choice.encoded[0], len(choice.parts)) == (choice.parts[0], 1)


def test_a_crop_counts_for_the_zones_that_its_thing_is_in():
    camera = Camera([YARD], spare=True)
    camera.settle()
    parts = camera.settle(figure(0.41), figure(0.2)).parts
    crops = {box_of(name).left: zones for name, zones in zones_holding(parts).items()}
    assert [crops[left] for left in sorted(crops)] == [set(), {"yard"}]
    assert len(parts) == 3


def test_with_nothing_to_spare_the_views_take_turns():
    camera = Camera([DOOR, YARD])
    looks = [camera.look(swaying=Box(0, 0, 1, 1)) for _ in range(15)]
    turns = [zone_of(name) for each in looks for name in each.encoded]
    assert len(turns) == len(looks)
    assert all(set(turns[start : start + 6]) == {"", "door", "Yard"} for start in range(10))


def test_a_copy_goes_back_to_before_a_look():
    camera = Camera([DOOR], spare=True)
    camera.settle()
    before = camera.selector.copy()
    dropped = camera.look(figure(), figure(0.8))
    camera.selector = before
    assert camera.look(figure(), figure(0.8)).encoded == dropped.encoded


def test_the_empty_crops_of_an_earlier_connection_do_not_crowd_out_a_visitor():
    camera = Camera(resumed=[Box(left, 0.1, left + 0.1, 0.3) for left in np.arange(6) / 7])
    camera.settle()
    camera.spare = True
    after = camera.look(figure(), light=14)
    assert shows(after, figure()) and len(after.parts) == 1


def test_a_thing_that_was_there_from_the_start_leaves_no_crop_behind():
    camera = Camera(spare=True)
    camera.settle(figure())
    assert camera.look().parts == []
