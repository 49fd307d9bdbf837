"""Which views are encoded, look by look. Looks are 2 s apart."""

import itertools

import numpy as np
import pytest

from streamd.core.views import WHOLE_PICTURE, Box, box_of, zone_of, zones_holding
from streamd.demo.slideshow import frames
from streamd.records.zones import Zone
from streamd.sampling.cells import inside
from streamd.sampling.view_selection import ViewSelector
from streamd.tracking.tracker import Tracker

(WALL,) = frames([("bricks", 1)], (224, 224), 1)
TREE = Box(0, 0, 0.3, 0.45)
DOOR = Zone(name="door", box=[0.45, 0.5, 0.55, 0.7])
YARD = Zone(name="Yard", box=[0.4, 0.1, 1, 1])


def figure(left=0.5, top=0.55):
    return Box(left, top, left + 0.025, top + 0.1)


class Camera:
    def __init__(self, zones=(), size=(1920, 1080), spare=False):
        self.tracker = Tracker(itertools.count(1))
        self.selector = ViewSelector(zones, self.tracker)
        self.size, self.spare, self.time = size, spare, -2
        self.random = np.random.default_rng(0)

    def look(self, *things, **options):
        pixels = self.show(2, things, **options)
        encodes = itertools.chain([True], itertools.repeat(self.spare))
        return self.selector.choose(pixels, self.time, self.size, encodes)

    def glance(self, *things):
        return self.selector.glance(self.show(0.2, things), self.time, self.size, lambda _: True)

    def show(self, seconds, things, swaying=None, light=0):
        picture = WALL + self.random.normal(light, 2, WALL.shape)
        for thing in things:
            picture[inside(thing, picture)] = 200, 20, 20
        if swaying:
            place = inside(swaying, picture)
            picture[place] = self.random.uniform(0, 255, picture[place].shape)
        picture[4:10, 200:205] = 255 * (self.time % 4 == 0)  # A clock's seconds.
        self.time += seconds
        pixels = picture.clip(0, 255).astype(np.uint8)
        self.tracker.see(pixels, self.time)
        return pixels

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
    assert [each.still_for for each in standing[-1].things] == [200]
    assert camera.look().parts == camera.settle().parts == []


def test_a_walker_costs_a_few_crops_however_often_it_is_seen():
    camera = Camera()
    camera.settle()
    choices = [camera.glance(figure(left)) for left in np.linspace(0.05, 0.9, 100)]
    assert [len(each.crops) for each in choices if each] == [1] * 5
    assert len({thing.id for each in choices if each for thing in each.things}) == 1
    (last,) = filter(None, (camera.glance() for _ in range(10)))
    assert (cost(last), last.parts, last.things) == (0, [], ())


def test_things_that_come_together_share_an_encode_and_the_whole_still_has_its_turn():
    camera, things = Camera(), [figure(left) for left in np.arange(0.05, 0.95, 0.11)]
    camera.settle()
    looks = [camera.look(*things) for _ in range(4)]
    assert sorted(len(each.crops) for each in looks) == [0, 1, 4, 4]
    assert sum(each.encoded == [WHOLE_PICTURE] for each in looks) == 1
    assert all(shows(looks[-1], each) for each in things)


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


def test_a_shift_of_exposure_does_not_hide_a_visitor():
    camera = Camera(spare=True)
    camera.settle()
    assert shows(camera.look(figure(), light=15), figure())


def test_only_the_zones_that_change_are_encoded():
    camera = Camera([DOOR], spare=True)
    assert list(map(zone_of, camera.look().encoded)) == ["", "door"]
    assert "door" not in map(zone_of, camera.look(figure(0.1)).encoded)
    camera.settle()
    choice = camera.look(figure())
    assert zone_of(choice.encoded[0]) == "door" and len(choice.crops) == 1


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


def test_a_thing_that_was_there_from_the_start_leaves_no_crop_behind():
    camera = Camera(spare=True)
    camera.settle(figure())
    assert camera.look().parts == []
