"""History in a running daemon, through its API and its commands."""

import io
import json
import time
from datetime import UTC, datetime

import psutil
import pytest
from PIL import Image

from tests.support.daemon import Daemon
from tests.support.videos import write_video
from tests.support.waiting import wait_for


def seen(daemon, query, **filters):
    return daemon.get("/history", q=query, **filters)["results"]


def test_the_past_is_searched_recounted_backtested_and_forgotten(daemon, still):
    visit = write_video(daemon.folder / "visit.mp4", [("bricks", 4), ("cat", 3), ("bricks", 60)])
    daemon.add("yard", visit, tags=["outside"])
    daemon.add("bedroom", still("cat"), history=False)
    daemon.wait_until("bedroom")
    asked = {"stream": ["yard", "bedroom"], "since": "10m"}

    def scenes():
        return daemon.get("/history/timeline", stream="yard")["scenes"]

    wait_for(lambda: len(scenes()) >= 3 and seen(daemon, "a cat", **asked))
    answer = daemon.get("/history", q="a cat", **asked)
    (hit,) = answer["results"]
    assert (hit["stream"], answer["unrecorded"]) == ("yard", ["bedroom"])
    assert [each["stream"] for each in answer["gaps"]] == ["yard"]
    assert seen(daemon, "a cat", tag="outside") == [hit]
    assert seen(daemon, "a brick wall THEN a cat WITHIN 1 min", **asked)
    webp = daemon.api.get(f"/history/scenes/{hit['scene']}/thumbnail").content
    picture = Image.open(io.BytesIO(webp))
    red, _, blue = picture.resize((1, 1)).getpixel((0, 0))
    assert picture.size == (256, 192)
    assert red > blue + 20  # The cat is ginger, and the wall is grey.

    assert (
        hit["scene"] in daemon.cli("history", "a cat", "--since", "1h", "--tag", "outside").stdout
    )
    assert "Nothing found" in daemon.cli("history", "a rocket", "--stream", "yard").stdout
    assert "cat" in daemon.cli("timeline", "yard").stdout
    backtest = json.loads(daemon.cli("backtest", "a cat", "--stream", "yard", "--json").stdout)
    assert backtest["by_stream"] == {"yard": 1}

    daemon.api.delete("/streams/yard")
    assert seen(daemon, "a cat", stream="yard") == [hit]
    assert daemon.cli("forget", "yard").returncode == 0
    assert daemon.api.get(f"/history/scenes/{hit['scene']}").status_code == 404
    files = filter(lambda each: each.is_file(), (daemon.folder / "data" / "history").rglob("*"))
    assert not any(webp[-200:] in each.read_bytes() for each in files)


@pytest.mark.parametrize(
    ("method", "path", "status", "cause"),
    [
        ("GET", "/history?q=a+cat&since=soon", 422, "such as 90m"),
        ("GET", "/history?q=a+cat&since=1h&until=2h", 422, "earlier than until"),
        ("GET", "/history?q=a+cat&stream=nowhere", 404, "no stream named 'nowhere'"),
        ("GET", "/history/backtest?q=a+cat&hours=22:00-06:00", 422, "time_zone"),
        ("GET", "/history/scenes/nonsense", 404, "no scene"),
        ("DELETE", "/history", 422, "name the streams"),
        ("DELETE", "/history?all=true&since=", 422, "empty"),
    ],
)
def test_a_bad_request_names_its_cause(daemon, method, path, status, cause):
    response = daemon.api.request(method, path)
    assert (response.status_code, cause in response.json()["error"]) == (status, True)


def test_a_shared_store_survives_a_kill_and_the_time_between_is_a_gap(tmp_path):
    video = write_video(tmp_path / "cat.mp4", [("cat", 4)], keyframe_seconds=1)
    with Daemon(tmp_path, STREAMD_HISTORY_URL=tmp_path / "shared") as daemon:
        daemon.add("porch", video)
        wait_for(lambda: daemon.get("/history/usage")["scenes"])
        (before,) = seen(daemon, "a cat")
        family = [psutil.Process(daemon.process.pid), *daemon.children()]
        for process in family:
            process.kill()
        daemon.process.wait()
        killed = time.time()

        daemon.start()
        scenes = wait_for(lambda: daemon.get("/history/timeline", stream="porch")["scenes"][1:])
        first = daemon.get(f"/history/scenes/{before['scene']}")
        assert first["started_at"] == before["started_at"]
        assert first["ended_at"] < scenes[0]["started_at"]
        assert daemon.api.get(f"/history/scenes/{before['scene']}/thumbnail").status_code == 200
        down = {"since": datetime.fromtimestamp(killed, UTC).isoformat()}
        down["until"] = datetime.fromtimestamp(killed + 1, UTC).isoformat()
        answer = daemon.get("/history", q="a cat", **down)
        assert (answer["results"], len(answer["gaps"])) == ([], 1)
    assert "Traceback" not in daemon.log
