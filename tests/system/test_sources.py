"""Sources as a user adds them to a daemon, and as a viewer gets them."""

import io
import json

import av
import numpy as np

from streamd.demo.slideshow import write_h264
from streamd.records.requests import BROADCAST_PIECE
from tests.support.cameras import PASSWORD, USER, Camera
from tests.support.onvif import onvif_camera
from tests.support.playlists import LivePlaylist, cut, master
from tests.support.videos import write_video
from tests.support.web import jpeg, web_server


def test_a_camera_is_added_by_its_host_and_login(daemon, media_server, still):
    with (
        onvif_camera(media_server.rtsp_port) as host,
        Camera(media_server.url("private/main"), still("cat")),
        Camera(media_server.url("private/small"), still("cat")),
    ):
        refused = daemon.api.post("/streams", json={"url": f"{USER}:hunter2@{host}"})
        assert "password is wrong" in refused.text and "hunter2" not in refused.text
        daemon.cli("add", host, "--name", "door", "--username", USER, "--password", PASSWORD)
        stream = daemon.wait_until("door")
        shown = media_server.url("private/").replace("//", f"//{USER}:***@")
        assert (stream["url"], stream["substream"]) == (f"{shown}main", f"{shown}small")
        change = {"url": f"onvif://{host}?channel=2", "username": USER, "password": PASSWORD}
        stream = daemon.api.patch("/streams/door", json=change).json()
        assert (stream["url"], stream["substream"]) == (f"{shown}other", None)


def test_headers_are_sent_changed_and_never_shown(daemon, tmp_path):
    def camera(request):
        request.answer(jpeg("cat"), 200 if request.headers["X-Key"] == "hunter2: 2" else 403)

    def change(**fields):
        return daemon.api.patch("/streams/keyed", json=fields)

    with web_server(tmp_path, routes={"/a": camera}) as site:
        options = "--name", "keyed", "--header", "X-Key: hunter2: 2", "--transport", "tcp"
        added = json.loads(daemon.cli("add", f"{site}/a", *options, "--json").stdout)
        assert (added["headers"], added["transport"]) == ({"X-Key": "***"}, "tcp")
        assert change(headers={"X-Key": "***", "Referer": "r"}, transport="udp").is_success
        assert daemon.post("/trials", stream="keyed")["ok"]
        assert daemon.wait_until("keyed")["transport"] == "udp"
        elsewhere = site.replace("127.0.0.1", "localhost")
        assert "type out" in change(url=elsewhere).text
        assert "type out" in change(url=elsewhere, headers={"X-Key": "***"}).text
        assert change(headers={}).json()["headers"] == {}
    assert "hunter2" not in daemon.log


def test_a_viewer_alone_gets_the_large_rendition_even_in_30_mb_segments(daemon, tmp_path):
    for name in ("small", "large"):
        (tmp_path / name).mkdir()
    small = cut(write_video(tmp_path / "small/a.mp4", [("cat", 20)], (96, 64)), 10)
    noise = np.random.default_rng(0).integers(0, 255, (20, 720, 1280, 3), np.uint8)
    options = {"qp": "0", "preset": "ultrafast"}
    write_h264(tmp_path / "large/a.mp4", noise, (1280, 720), 2, 2, options)
    (large,) = cut(tmp_path / "large/a.mp4", 10)
    size = (tmp_path / "large" / large).stat().st_size
    assert size > 30e6
    routes = {
        "/a.m3u8": master({"tiny.m3u8": 144, "small/live": 360, "large/live": 720}),
        "/small/live": (scored := LivePlaylist(30, small[0])),
        "/large/live": (shown := LivePlaylist(30, large)),
    }
    with web_server(tmp_path, routes=routes) as site:
        daemon.add("news", f"{site}/a.m3u8")
        assert daemon.wait_until("news")["width"] == 96
        assert scored.requests and not shown.requests
        start = {}
        while start.get("width") != 1280:  # One who has waited too long starts with the small one.
            with daemon.websocket("streams/news/video") as viewer:
                if (start := json.loads(viewer.socket.recv(60))).get("width") != 1280:
                    continue
                received = io.BytesIO()
                while received.tell() < 0.7 * size:
                    assert received.write(viewer.socket.recv(60)) <= BROADCAST_PIECE
    with av.open(io.BytesIO(received.getvalue())) as video:
        assert len([each for each in video.demux() if each.size and not each.is_corrupt]) > 10
