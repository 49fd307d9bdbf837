"""The real model, in one replay of cameras that users of other tools have trouble with."""

import json

import cv2
import numpy as np
import pytest
import yaml

from streamd.demo.slideshow import frames, with_noise, write_h264
from tests.support.daemon import run

SIZE = 480, 272
PASSES = [4.3, 12.7, 21.1]


def photo(name, size=SIZE):
    return next(frames([(name, 1)], size, 1, pan=False))


def with_cat(picture, left=180, side=140):
    picture, cat = picture.copy(), photo("cat", (side, side))
    start, end = max(left, 0), min(left + side, SIZE[0])
    if start < end:
        picture[100 : 100 + side, start:end] = cat[:, start - left : end - left]
    return picture


def fast(time):
    since = min((time - each for each in PASSES if time >= each), default=1)
    return with_cat(WALL, round(since * 620) - 140)


def far(time):
    return with_cat(WALL, round(200 + 10 * (time % 12)), 30) if 4 <= time % 12 < 8 else WALL


def patrol(time):
    """One place, seen three ways."""
    view = int(time // 10) % 3
    picture = np.ascontiguousarray(LAWN[:, view * SIZE[0] : (view + 1) * SIZE[0]])
    return with_cat(picture) if view == 0 else picture


def moths(time):
    picture, dice = NIGHT.copy(), np.random.default_rng(round(time * 10))
    for start in dice.integers((0, 0), SIZE, (3, 2)):
        cv2.line(picture, start, start + dice.integers(-30, 30, 2), (230,) * 3, 5)
    picture = cv2.GaussianBlur(picture, (0, 0), 1.5)
    return with_cat(picture) if time >= 10 else picture


def cloth(time):
    return with_cat(WALL) if time < 10 else np.full_like(WALL, 35)


def smear(time):
    return with_cat(WALL) if time < 10 else cv2.blur(with_cat(WALL), (90, 90))


WALL, LAWN = photo("bricks"), photo("grass", (3 * SIZE[0], SIZE[1]))
NIGHT = photo("grass") // 2
CAMERAS = {fast: (26, 10), far: (24, 2), patrol: (64, 1), moths: (14, 3), cloth: (36, 1)}
CAMERAS[smear] = CAMERAS[cloth]
RULES = [
    {"name": "cat", "query": "a cat"},
    {"name": "smoke", "query": "smoke"},
    {"name": "no-cat", "query": "a cat", "kind": "absent", "for_seconds": 4},
    {"name": "blind", "kind": "blind"},
]


@pytest.fixture(scope="module")
def alerts(tmp_path_factory):
    """By rule and stream, the times at which alerts began."""
    folder = tmp_path_factory.mktemp("cameras")
    for camera, (seconds, rate) in CAMERAS.items():
        pictures = with_noise(camera(step / rate) for step in range(seconds * rate))
        write_h264(folder / f"{camera.__name__}.mp4", pictures, SIZE, rate)
    (folder / "rules.yaml").write_text(yaml.safe_dump({"rules": RULES}))
    files = sorted(each.name for each in folder.glob("*.mp4"))
    done = run(folder, "replay", *files, "--config", "rules.yaml", "--json")
    assert done.returncode == 0, done.stderr
    began, firing = {}, {}
    for line in map(json.loads, done.stdout.splitlines()):
        for stream in set(line["firing"]) - set(firing.get(line["rule"], [])):
            began.setdefault(line["rule"], {}).setdefault(stream, []).append(line["t"])
        firing[line["rule"]] = line["firing"]
    return began


def test_each_pass_between_keyframes_and_each_small_visitor_alerts(alerts):
    assert alerts["cat"]["fast"] == pytest.approx([each + 0.8 for each in PASSES], abs=0.7)
    assert alerts["cat"]["far"] == pytest.approx([5, 17], abs=1.5)


def test_what_is_parked_in_one_view_of_a_patrol_alerts_once_and_is_never_absent(alerts):
    assert alerts["cat"]["patrol"] == [0]
    assert "patrol" not in alerts.get("no-cat", {})


def test_insects_in_infrared_raise_nothing_and_hide_no_visitor(alerts):
    assert alerts["cat"]["moths"] == [pytest.approx(11, abs=1)]
    assert "smoke" not in alerts


def test_a_covered_or_smeared_camera_is_blind_and_no_empty_room(alerts):
    assert alerts["blind"] == {each: [pytest.approx(25, abs=3)] for each in ("cloth", "smear")}
    assert not alerts.get("no-cat", {}).keys() & {"cloth", "smear"}
