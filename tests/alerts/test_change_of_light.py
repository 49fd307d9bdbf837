"""The real model, on a thing that stays while the light changes."""

import json

import numpy as np

from streamd.demo.slideshow import frames, write_h264
from tests.support.daemon import run

SIZE, RATE = (320, 240), 2


def test_what_is_parked_alerts_once_through_a_passer_by_infrared_and_the_dark(tmp_path):
    # What follows the cat must be in colour: a grey photograph would pass for another night.
    day, empty = (next(frames([(name, 1)], SIZE, 1, pan=False)) for name in ("cat", "rocket"))
    passer_by = np.full_like(day, (90, 40, 30))
    infrared = np.repeat(day.mean(axis=2, keepdims=True) * 0.7, 3, axis=2).astype(np.uint8)
    scenes = [
        *[(day, 40), (passer_by, 10), (day, 40)],
        *[(day * 0, 2), (infrared, 40), (day, 10)],
        *[(day // 60, 50), (day // 3, 6), (day, 10)],
        (empty, 30),
    ]
    pictures = (picture for picture, seconds in scenes for _ in range(seconds * RATE))
    write_h264(tmp_path / "yard.mp4", pictures, SIZE, RATE)
    done = run(tmp_path, "replay", "yard.mp4", "--query", "a cat", "--json")
    assert done.returncode == 0, done.stderr
    firing = {each["t"]: each["firing"] for each in map(json.loads, done.stdout.splitlines())}
    assert all(firing[time] for time in range(4, 208))
    assert not any(firing[time] for time in range(233, 238))
