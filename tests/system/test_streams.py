"""A stream's settings and states, through the daemon."""

import json
from contextlib import ExitStack

import pytest

from tests.support.cameras import Camera
from tests.support.playlists import LivePlaylist, cut
from tests.support.videos import write_video
from tests.support.waiting import free_port, wait_for
from tests.support.web import web_server
from tests.support.wires import Wire, tcp_server


@pytest.fixture
def wire(media_server):
    with tcp_server(wire := Wire(media_server.rtsp_port)) as port:
        wire.url = f"rtsp://127.0.0.1:{port}"
        yield wire


def shown_size(daemon, name):
    with daemon.websocket(f"streams/{name}/video") as viewer:
        start = json.loads(viewer.socket.recv(60))
    return start.get("width"), start.get("height")


def test_the_substream_is_scored_and_the_main_stream_is_shown(daemon, media_server, still):
    large = write_video(daemon.folder / "large.mp4", [("rocket", 2)], (640, 360), 10, 1)
    main = media_server.url("gate-main")
    with Camera(media_server.url("gate-small"), still("cat")) as small:
        with Camera(main, large):
            daemon.add("gate", main, substream=small.url)
            assert daemon.wait_until("gate")["width"] == 320
            assert daemon.get("/search", q="a cat")["results"][0]["match"]
            wait_for(lambda: shown_size(daemon, "gate") == (640, 360))
        advice = wait_for(lambda: daemon.get("/streams/gate")["advice"])
        assert "main stream is down" in advice
        assert shown_size(daemon, "gate") == (320, 240)


def test_settings_are_given_changed_and_masked(daemon, still):
    closed = f"rtsp://127.0.0.1:{free_port()}/small?key=hunter2"
    options = ["--substream", closed, "--rotate", "90", "--no-verify-tls", "--no-history"]
    added = json.loads(daemon.cli("add", still("cat"), "--name", "a", "--json", *options).stdout)
    assert (added["rotate"], added["verify_tls"], added["history"]) == (90, False, False)
    assert added["substream"] == closed.replace("hunter2", "***")
    assert daemon.wait_until("a", "down")["reason"].startswith("its substream: the connection")
    trial = daemon.post("/trials", stream="a", url=added["url"], substream=added["substream"])
    assert trial["reason"].startswith("its substream: the connection")
    assert daemon.api.patch("/streams/a", json={"tags": ["x"]}).json()["substream"]
    assert daemon.api.patch("/streams/a", json={"rotate": 45}).status_code == 422
    assert daemon.cli("edit", "a", "--substream", "").returncode == 0
    stream = daemon.wait_until("a")
    assert (stream["substream"], stream["width"], stream["height"]) == (None, 240, 320)
    assert "hunter2" not in daemon.log


def test_a_camera_has_one_connection_which_is_closed_properly(daemon, media_server, wire, still):
    with Camera(media_server.url("few"), still("cat")), ExitStack() as viewers:
        daemon.add("few", f"{wire.url}/few")
        daemon.wait_until("few")
        for query in ("", "", "?format=jpeg"):
            viewers.enter_context(daemon.websocket(f"streams/few/video{query}")).socket.recv(60)
        daemon.api.patch("/streams/few", json={"tags": ["x"], "history": False}).raise_for_status()
        assert daemon.api.get("/streams/few/still").status_code == 200
        daemon.api.delete("/streams/few")
        wait_for(lambda: not wire.open)
    (said,) = wire.said
    assert b"TEARDOWN" in said


def test_a_stream_that_is_removed_while_it_opens_lets_go(daemon):
    opened, closed = [], []

    def silent(connection):
        opened.append(connection)
        connection.makefile("rb").read()
        closed.append(connection)

    with tcp_server(silent) as port:
        for number in range(5):
            daemon.add(f"slow {number}", f"rtsp://127.0.0.1:{port}/{number}")
        wait_for(lambda: len(opened) >= 5)
        before = {each["name"] for each in daemon.get("/workers")["workers"]}
        daemon.clear()
        wait_for(lambda: len(closed) == len(opened))
    assert {each["name"] for each in daemon.get("/workers")["workers"]} == before


def test_whoever_takes_over_a_stalled_playlist_plays_none_of_it_again(daemon, tmp_path):
    first, second = cut(write_video(tmp_path / "a.mp4", [("cat", 2), ("bricks", 2)]), 2)
    playlist = LivePlaylist(30, first)
    with web_server(tmp_path, routes={"/live.m3u8": playlist}) as site:
        daemon.add("news", f"{site}/live.m3u8")
        daemon.wait_until("news")
        (tmp_path / first).unlink()  # To ask for it again would take the stream down.
        daemon.api.patch("/streams/news", json={"verify_tls": False})  # It gets a new reader.
        daemon.wait_until("news", "connecting")
        asked = playlist.requests
        wait_for(lambda: playlist.requests > asked + 2)
        playlist.segments.append(second)
        daemon.wait_until("news")
    assert "news is down" not in daemon.log
