"""Things that are followed by a real worker, through the API."""

import io

import httpx
import numpy as np
import pytest
from PIL import Image

from streamd.demo.slideshow import frames, write_h264
from tests.support.waiting import wait_for

SIZE, SIDE, RATE = (480, 272), 110, 5
WALL = next(frames([("bricks", 1)], SIZE, 1, pan=False))
CAT = next(frames([("cat", 1)], (SIDE, SIDE), 1, pan=False))


def yard(time):
    """One cat is there from the start. Another comes from the right at 3 s, and stays."""
    picture = WALL.copy()
    picture[20 : 20 + SIDE, 20 : 20 + SIDE] = CAT
    left = round(np.interp(time, (3, 4), (SIZE[0], 300)))
    picture[140 : 140 + SIDE, left : left + SIDE] = CAT[:, : SIZE[0] - left]
    return picture


def test_a_newcomer_beside_a_parked_thing_is_told_framed_and_counted(daemon):
    path = daemon.folder / "yard.mp4"
    write_h264(path, (yard(step / RATE) for step in range(90 * RATE)), SIZE, RATE)
    daemon.post("/rules", name="new-cats", query="a cat", kind="arrives")
    daemon.add("yard", path)

    def alerts():
        return daemon.get("/alerts", rule="new-cats")["alerts"]

    wait_for(lambda: any(each["picture"] for each in alerts()), 80, "an arrival's picture")

    def both():
        (result,) = daemon.get("/search", q="a cat", stream="yard")["results"]
        return result if result["count"] == 2 else None

    result, (alert,) = wait_for(both, 30, "a count of two"), alerts()
    assert result["certainty"] != "exactly" and alert["box"][0] > 0.55
    (followed,) = (each for each in result["things"] if each["id"])
    assert followed["id"] == alert["thing"]
    assert followed["box"][1::2] == pytest.approx([140 / 272, 250 / 272], abs=0.05)
    picture = np.asarray(Image.open(io.BytesIO(httpx.get(alert["picture"]).content)), int)
    _, columns = np.nonzero(picture[..., 1] - picture[..., 0] > 60)
    assert len(columns) > 100 and columns.min() > 0.55 * picture.shape[1]
