import itertools
from dataclasses import replace

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from streamd.core.cutting import LONGEST_SCENE
from streamd.core.sample import Sample
from streamd.core.scenes import lies_in
from streamd.core.views import Box, view
from streamd.evaluation.history import cut
from streamd_workers.sampling.thumbnails import Thumbnails
from tests.history.past import DIMENSIONS, START, THINGS, encoding, looks, picture, spans


def turned(*distances):
    """Looks 2 s apart, at these signed distances from one picture. None is an unchanged one."""
    for number, distance in enumerate(distances):
        angle = np.sign(distance or 0) * np.arccos(1 - abs(distance or 0))
        embedding = np.pad([np.cos(angle), np.sin(angle)], (0, DIMENSIONS - 2))
        found = None if distance is None else encoding(embedding)
        yield Sample("hall", 2 * number, START + 2 * number, found)


def test_a_slight_event_in_a_quiet_hour_is_a_scene_and_the_quiet_is_one():
    quiet = [0.003, *[None] * 29, -0.003, *[None] * 29] * 30
    scenes = cut(turned(*quiet, 0.08, None, *quiet))
    assert spans(scenes) == [("hall", 0, 3599), ("hall", 3599, 3603), ("hall", 3603, 7202)]


def test_steps_as_large_as_that_event_cut_nothing_once_the_stream_is_known_to_be_restless():
    scenes = cut(turned(*[0.02, -0.02] * 50))
    assert scenes[-1].ended - scenes[-1].started > 190


def test_a_small_change_that_stays_after_a_busy_spell_is_dated_from_when_it_came():
    busy = [0.02, -0.02] * 10
    standing = np.sign(cut(turned(*busy))[-1].encoding.embedding[1])
    scenes = cut(turned(*busy, 0.02 * standing, -0.02 * standing, *[None] * 20))
    assert spans(scenes)[-1] == ("hall", 41, 82)


def test_a_scene_keeps_its_highest_novelty_and_does_not_last_for_ever():
    novelties = itertools.chain([0.0, 0.9], itertools.repeat(0.1))
    samples = [
        Sample("hall", at, START + at, replace(picture("hall"), novelty=next(novelties)))
        for at in range(0, round(LONGEST_SCENE) + 600, 60)
    ]
    assert [each.encoding.novelty for each in cut(samples)] == [0.9, 0.1]


def test_crops_of_a_moving_thing_are_one_scene_in_the_zone_that_holds_them():
    door = view(Box(0, 0, 0.5, 1), "Door")
    samples = list(looks("hall", ("hall", 10)))
    for number, sample in enumerate(samples):
        crop = {view(Box(number / 10, 0, number / 10 + 0.1, 0.1)): picture("dog")}
        parts = {door: sample.encoding} | (crop if 1 <= number <= 3 else {})
        samples[number] = replace(sample, parts=parts)
    (dog,) = [each for each in cut(samples) if each.encoding.embedding[THINGS.index("dog")]]
    assert spans([dog]) == [("hall", 2, 8)]
    assert lies_in(dog.track, "door")
    assert not lies_in(dog.track, "gate")


@given(st.lists(st.none() | st.floats(-0.9, 0.9), max_size=40))
def test_scenes_cover_the_time_with_no_gap_or_overlap(distances):
    scenes = cut(turned(0.0, *distances))
    assert (scenes[0].started, scenes[-1].ended) == (START, START + 2 * len(distances))
    for before, after in itertools.pairwise(scenes):
        assert before.started < before.ended == after.started
        assert after.id == before.id + 1


def test_a_worker_keeps_the_standing_picture_but_not_every_crop():
    thumbnails, pixels = Thumbnails(), np.zeros((224, 224, 3), np.uint8)
    thumbnails.keep("", 0, pixels, (1920, 1080))
    crops = [view(Box(number / 100, 0, 1, 1)) for number in range(50)]
    for number, crop in enumerate(crops):
        thumbnails.keep(crop, 2 * number, pixels, (200, 200))
    assert thumbnails.webp("", 100).startswith(b"RIFF")
    assert [thumbnails.webp(crop, 100) is not None for crop in crops] == [False] * 46 + [True] * 4
