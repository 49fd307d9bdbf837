"""Snapshots, recordings, logins and pages, over HTTP on loopback."""

import base64
import hashlib
import itertools
import logging
import re

import pytest

from streamd.demo.slideshow import frames, with_noise, write_h264
from streamd.sources import pages, web
from tests.support.pages import install_plugin
from tests.support.playlists import LivePlaylist, cut
from tests.support.sources import live, outcome, pictures, subject
from tests.support.videos import write_video
from tests.support.web import jpeg, redirect, web_server

PASSWORD = "p@s#s/w?r%d"


@pytest.fixture
def plugin(tmp_path, monkeypatch):
    install_plugin(tmp_path, monkeypatch)


@pytest.mark.parametrize("kind", ["image/jpeg", "application/octet-stream"])
def test_a_snapshot_is_fetched_again_and_again_whatever_its_size(site, kind):
    shots = iter([jpeg("cat"), jpeg("rocket", (160, 90))])
    site.routes["/snap.cgi"] = lambda request: request.answer(next(shots), Content_Type=kind)
    with live(f"{site.url}/snap.cgi") as packets:
        first, second = itertools.islice(pictures(packets), 2)
    assert (first.shown_size, second.shown_size) == ((320, 240), (160, 90))
    assert second.time > first.time


def test_a_recording_loops_and_may_have_its_index_last(site):
    noisy = with_noise(frames([("grass", 1.2)], (640, 360), 10))
    write_h264(path := site.folder / "a.mp4", noisy, (640, 360), 10, options={"qp": "0"})
    assert path.stat().st_size > 2**20 and b"moov" in path.read_bytes()[-4096:]
    with live(f"{site.url}/a.mp4") as packets:
        assert [packet.keyframe for _, packet in itertools.islice(packets, 13)].count(True) == 2


def _md5(*parts):
    return hashlib.md5(":".join(parts).encode()).hexdigest()


def _knows_password(header):
    if header.startswith("Basic "):
        return base64.b64decode(header[6:]).decode() == f"admin:{PASSWORD}"
    given = dict(re.findall(r'(\w+)="(.*?)"', header))
    secret = _md5("admin", "camera", PASSWORD)
    return given and given["response"] == _md5(secret, "n", _md5("GET", given["uri"]))


@pytest.mark.parametrize("challenge", ["Basic", 'Digest realm="camera", nonce="n"'])
def test_a_login_is_given_as_the_camera_asks_and_is_never_logged(site, challenge, caplog):
    def camera(request):
        header = request.headers.get("Authorization", "")
        if header.startswith(challenge[:5]) and _knows_password(header):
            request.answer(jpeg("cat"), Content_Type="image/jpeg")
        else:
            request.answer(status=401, WWW_Authenticate=challenge)

    caplog.set_level(logging.DEBUG)
    site.routes["/snap"] = camera
    url = f"{site.url}/snap?token=hunter2"
    assert outcome(url.replace("//", f"//admin:{PASSWORD}@")) == ("mjpeg", 320, 240)
    assert outcome(url, username="admin", password=PASSWORD) == ("mjpeg", 320, 240)
    assert "password is wrong" in outcome(url, username="admin", password="hunter2")
    assert "hunter2" not in caplog.text


def test_a_login_goes_to_no_other_server(site):
    heard = []

    def other(request):
        heard.append(request.headers.get("Authorization"))
        request.answer(status=401, WWW_Authenticate="Basic")

    def camera(request):
        if "Authorization" in request.headers:
            redirect(f"{elsewhere}/a")(request)
        else:
            request.answer(status=401, WWW_Authenticate="Basic")

    site.routes["/a"] = camera
    with web_server(site.folder, routes={"/a": other}) as elsewhere:
        assert "401" in outcome(f"{site.url}/a", username="admin", password=PASSWORD)
    assert heard == [None]


def test_endless_redirects_and_an_oversized_picture_are_refused(site, monkeypatch):
    monkeypatch.setattr(web, "LARGEST_SNAPSHOT", 1000)
    site.routes["/round"] = redirect("/round")
    (site.folder / "large.jpg").write_bytes(jpeg("cat"))
    assert "redirects too many times" in outcome(f"{site.url}/round")
    assert "picture is larger than" in outcome(f"{site.url}/large.jpg")


@pytest.mark.usefixtures("plugin")
def test_a_page_is_resolved_again_when_its_address_expires(site):
    video = write_video(site.folder / "a.mp4", [("cat", 2), ("rocket", 4)], (160, 120))
    first, *later = cut(video, 2)
    playlist, ticket = LivePlaylist(2, first), ["one"]

    def page(request):
        text = f'<html><video data-video="{site.url}/live.m3u8?ticket={ticket[0]}">'
        request.answer(text.encode(), Content_Type="text/html")

    def guarded(request):
        is_allowed = request.path.endswith(ticket[0]) and "/watch" in request.headers["Referer"]
        playlist(request) if is_allowed else request.answer(status=403)

    site.routes.update({"/watch": page, "/live.m3u8": guarded})
    with live(f"{site.url}/watch") as packets:
        assert subject(next(looks := pictures(packets))) == "cat"
        ticket[0] = "two"
        playlist.segments += later
        assert subject(next(looks)) == "rocket"


@pytest.mark.usefixtures("plugin")
def test_a_page_that_is_off_the_air_says_so(site):
    site.routes["/watch"] = lambda request: request.answer(b"<html>Back soon")
    assert outcome(f"{site.url}/watch") == "the page has no live video at present"


def test_without_streamlink_a_page_names_the_extra(site, monkeypatch):
    monkeypatch.setattr(pages, "find_spec", lambda name: None)
    site.routes["/watch"] = lambda request: request.answer(b"<html>")
    assert "install streamlink" in outcome(f"{site.url}/watch")
