"""Looks are 2 s apart."""

import itertools

import cv2
import numpy as np
import pytest

from streamd.demo.slideshow import frames
from streamd.sampling.cells import CELLS, cells_of
from streamd.sampling.light import light_of
from streamd.sampling.viewpoints import COVERED, TURNED, Viewpoints

YARD, ROOM, SKY = (
    cells_of(next(frames([(name, 1)], (320, 240), 1))) for name in ("astronaut", "coffee", "rocket")
)
CLOTH = np.full_like(YARD, 35)


def infrared(picture):
    return np.repeat(0.7 * picture.mean(axis=2, keepdims=True), 3, axis=2)


def watch(*spells):
    """(picture, seconds) go in; each look's reason for blindness, and its aim, come out."""
    viewpoints, random, seen = Viewpoints(), np.random.default_rng(0), []
    for look, picture in enumerate(each for each, seconds in spells for _ in range(seconds // 2)):
        cells = (picture + random.normal(0, 0.7, (CELLS, CELLS, 1))).clip(0, 255).astype(np.uint8)
        cells[3:8, 60:108] = random.choice([0, 255], (5, 48, 1))  # A clock.
        viewpoints.see(cells, 2 * look, light_of(cells[12:]))
        seen.append((viewpoints.blind, viewpoints.aim))
    return seen


@pytest.mark.parametrize(
    ("picture", "reason", "within"),
    [
        (CLOTH, COVERED, 20),
        (CLOTH * 0, COVERED, 20),
        (CLOTH * 6, COVERED, 20),
        (cv2.GaussianBlur(YARD, (0, 0), 3), COVERED, 20),
        (cv2.GaussianBlur(YARD, (0, 0), 10), COVERED, 20),
        (ROOM, TURNED, 64),
    ],
    ids=["cloth", "tape", "paper", "grease", "paint", "turned"],
)
def test_a_camera_is_blind_until_it_has_its_view_back(picture, reason, within):
    seen = watch((YARD, 20), (picture, 100), (YARD, 2))
    assert all(aim.is_off for _, aim in seen[10:60])
    assert {blind for blind, _ in seen[10 + within // 2 : 60]} == {reason}
    assert seen[-1] == seen[0]


def test_a_camera_that_is_covered_from_the_start_is_blind():
    assert watch((CLOTH, 20))[-1][0] == COVERED


@pytest.mark.parametrize(
    "spells",
    [
        [*((YARD * light, 2) for light in np.linspace(1, 0, 12)), (YARD * 0, 100)],
        [(YARD * 0.08, 100)],
        [(YARD * 0, 4), (infrared(YARD), 100)],
        [(infrared(ROOM), 100)],
        [(CLOTH, 10), (YARD, 4), (CLOTH, 10)],
        [(np.roll(YARD, 3, axis=1), 100)],
    ],
    ids=["dusk", "lights off", "infrared", "other edges by night", "passers-by", "nudged"],
)
def test_what_is_not_blindness(spells):
    assert not any(blind for blind, _ in watch((YARD, 30), *spells, (YARD, 4)))


def test_a_view_that_comes_back_is_the_same_view():
    seen = watch(*[(YARD, 30), (ROOM, 30), (SKY, 30)] * 3)
    assert not any(blind for blind, _ in seen)
    aims = [aim for _, aim in seen[7::15]]
    ids = [each.viewpoint for each in aims]
    assert ids == ids[:3] * 3 and len(set(ids)) == 3
    assert all({each.viewpoint, *each.away} == set(ids) for each in aims[3:])
    assert not any(each.is_off for each in aims[3:])


def test_edited_video_has_no_views_to_come_back_to():
    pans = frames([("cat", 10), ("grass", 10), ("coffee", 10)], (320, 240), 1)
    shots = [(cells_of(each), 2) for each in itertools.islice(pans, 0, None, 2)]
    seen = watch(*shots * 8, (YARD, 20), *shots * 4, (ROOM, 70))
    assert not any(blind or aim.away for blind, aim in seen)
