"""The real model, on a thing that stays while the light changes."""

import json

import numpy as np

from streamd.demo.filming import frames, write_h264
from tests.support.daemon import run

SIZE, RATE = (320, 240), 2


def test_what_is_parked_alerts_once_through_a_passer_by_infrared_and_the_dark(tmp_path):
    day, empty = (next(frames([(name, 1)], SIZE, 1, pan=False)) for name in ("cat", "grass"))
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
    queries = "--query", "a cat", "--query", "a ginger cat"
    done = run(tmp_path, "replay", "yard.mp4", *queries, "--json")
    lines = [json.loads(line) for line in done.stdout.splitlines()]
    assert {each["query"] for each in lines if each["t"] == 4 and each["firing"]}, done.stderr
    assert not any(each["firing"] for each in lines if each["t"] > 232)
    assert all(each["firing"] for each in lines if 4 <= each["t"] <= 208)
