"""Alerts from a real camera, through the API and the command line."""

import io
import json
from datetime import UTC, datetime, timedelta

import av
import httpx
import numpy as np
import pytest

from streamd.demo.slideshow import with_noise, write_h264
from tests.support.cameras import Camera
from tests.support.videos import write_video
from tests.support.waiting import wait_for


def alerts_of(daemon, rule):
    return daemon.get("/alerts", rule=rule)["alerts"]


def await_alert(daemon, rule, *present, **wanted):
    """The rule's only alert, once it has these fields."""

    def found():
        alerts = alerts_of(daemon, rule)
        assert len(alerts) <= 1
        fitting = (each for each in alerts if wanted.items() <= each.items())
        return next((each for each in fitting if all(map(each.get, present))), None)

    return wait_for(found, 120, f"an alert of {rule} with {present} and {wanted}")


def cli(daemon, *arguments):
    done = daemon.cli(*arguments, "--json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_a_camera_that_drops_leaves_its_clip_and_returns_to_the_same_alert(
    daemon, media_server, still
):
    url = media_server.url("dropping")
    with Camera(url, still("cat")):
        daemon.add("gate", url)
        daemon.post("/rules", name="gate-cats", query="a cat")
        daemon.post("/rules", name="gate-down", kind="down", streams=["gate"])
        first = await_alert(daemon, "gate-cats", "picture")
    alert = await_alert(daemon, "gate-cats", "clip", stale=True, state="firing")
    down = await_alert(daemon, "gate-down", "reason", kind="down", stale=False, picture=None)
    assert daemon.api.get(f"/alerts/{down['id']}/picture").status_code == 404

    with Camera(url, still("cat")):
        clip = httpx.get(alert["clip"])
        with av.open(io.BytesIO(clip.content)) as video:
            assert next(video.decode()).width == 320
        for asked, part in {"0-1": slice(2), "10-": slice(10, None), "-5": slice(-5, None)}.items():
            ranged = httpx.get(alert["clip"], headers={"Range": f"bytes={asked}"})
            assert (ranged.status_code, ranged.content) == (206, clip.content[part])
        assert httpx.get(alert["clip"], headers={"Range": "bytes=99999999-"}).status_code == 416
        assert httpx.get(alert["picture"]).headers["content-type"] == "image/jpeg"
        assert httpx.get(alert["picture"].replace("picture.jpg", "clip.mp4")).status_code == 403
        saved = cli(daemon, "alert", "save", alert["id"], "saved")
        assert (daemon.folder / saved["clip"]).read_bytes() == clip.content

        await_alert(daemon, "gate-down", state="resolved")
        await_alert(daemon, "gate-cats", id=first["id"], stale=False, state="firing")


def test_quiet_ends_without_losing_what_is_still_there(daemon, still):
    daemon.add("den", still("cat"), tags=["quiet"])
    later = f"{datetime.now(UTC) + timedelta(days=3):%a}"
    cli(daemon, "rule", "add", "den-hours", "a cat", "--hours", later, "--time-zone", "UTC")
    daemon.post("/rules", name="den-silenced", query="a cat", paused=True)
    silence = cli(
        daemon, "silence", "add", "--rule", "den-silenced", "--tag", "quiet", "--for", "1h"
    )
    assert cli(daemon, "silence", "ls") == {"silences": [silence]}
    after = daemon.get("/alerts")["event_id"]
    daemon.api.patch("/rules/den-silenced", json={"paused": False, "cooldown_seconds": 3600})
    alert = await_alert(daemon, "den-silenced", "picture", silenced=True)
    assert alerts_of(daemon, "den-hours") == []

    assert cli(daemon, "home", "--rule", "den-silenced")["state"] == "home"
    cli(daemon, "silence", "rm", silence["id"])
    assert "At home since" in daemon.cli("alerts").stderr
    assert alerts_of(daemon, "den-silenced")[0]["silenced"]
    assert cli(daemon, "away")["rules"] == ["den-silenced"]
    with daemon.websocket() as socket:
        socket.send(op="alerts", id=1, after=after)
        socket.expect(alert_id=alert["id"], state="firing", silenced=True)
        socket.expect(alert_id=alert["id"], state="firing", silenced=False)
    assert cli(daemon, "alert", "acknowledge", alert["id"])["acknowledged_at"]
    assert cli(daemon, "alert", "star", alert["id"])["starred"]
    starred = cli(daemon, "alerts", "--starred", "--stream", "den")["alerts"]
    assert [each["id"] for each in starred] == [alert["id"]]
    assert "firing, starred, acknowledged" in daemon.cli("alerts").stdout

    daemon.api.patch("/rules/den-silenced", json={"paused": True})
    await_alert(daemon, "den-silenced", state="resolved")
    daemon.api.patch("/rules/den-silenced", json={"paused": False})
    cli(daemon, "rule", "edit", "den-hours", "--hours", "")
    await_alert(daemon, "den-hours", "picture", state="firing")
    assert len(alerts_of(daemon, "den-silenced")) == 1, "a cool-down outlives its rule's restart"


def test_an_empty_room_is_an_absence_and_a_frozen_or_covered_one_is_not(daemon, still):
    path = write_video(daemon.folder / "moving-bricks.mp4", [("bricks", 6)], pan=True)
    daemon.add("empty", path)
    daemon.add("stuck", still("bricks"))
    cloth = with_noise([np.full((240, 320, 3), 35, np.uint8)] * 20)
    write_h264(daemon.folder / "cloth.mp4", cloth, (320, 240), 5)
    daemon.add("covered", daemon.folder / "cloth.mp4")
    daemon.post("/rules", name="covered-blind", kind="blind")
    daemon.post("/rules", name="stuck-frozen", kind="frozen")
    daemon.post("/rules", name="no-cat", kind="absent", query="a cat", for_seconds=2)
    await_alert(daemon, "stuck-frozen", "picture", stream="stuck")
    await_alert(daemon, "no-cat", "picture", stream="empty", kind="absent")
    await_alert(daemon, "covered-blind", stream="covered", reason="it is covered or smeared")
    assert "blind" in daemon.cli("ls").stdout
    assert "covered" not in {each["stream"] for each in alerts_of(daemon, "no-cat")}
    daemon.api.patch("/streams/empty", json={"url": str(still("cat"))})
    daemon.api.patch("/streams/stuck", json={"paused": True})
    await_alert(daemon, "no-cat", state="resolved")
    await_alert(daemon, "stuck-frozen", stream="stuck", state="resolved")


@pytest.mark.parametrize(
    ("path", "body", "cause"),
    [
        ("/rules", {"name": "a", "kind": "absent"}, "'query' is missing"),
        ("/rules", {"name": "a", "kind": "down", "query": "a cat"}, "takes no query"),
        ("/silences", {}, "say when it ends"),
        ("/silences", {"ends_at": "0001-01-01T00:00:00+01:00"}, "in the next 366 days"),
        ("/silences", {"for_seconds": 60, "rules": ["typo"]}, "no rule named 'typo'"),
        ("/silences", {"for_seconds": 60, "streams": ["typo"]}, "no stream named 'typo'"),
    ],
)
def test_what_could_never_work_is_refused(daemon, path, body, cause):
    response = daemon.api.post(path, json=body)
    assert response.status_code == 422
    assert cause in response.json()["error"]
