"""Each kind of source, from a real server on loopback."""

import re
import threading
import time
import wave
from contextlib import closing

import av
import pytest
import trustme

from streamd.records.streams import Source
from streamd_workers import sources
from streamd_workers.demuxing import SourceError
from streamd_workers.stills import try_source
from tests.support.cameras import PASSWORD, USER, Camera, MediaServer
from tests.support.videos import write_video
from tests.support.waiting import free_port
from tests.support.web import web_server


def outcome(url, **settings):
    answer = try_source(Source(url=str(url), **settings))
    return answer.get("error") or (answer["codec"], answer["width"], answer["height"])


def play(url, seconds):
    """The last packet's time, and the time that passed, once `seconds` of video have come."""
    started = time.monotonic()
    with closing(sources.live(Source(url=str(url)), threading.Event())) as packets:
        next(packet for _, packet in packets if packet.time >= seconds)
    return time.monotonic() - started


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sources")
    write_video(folder / "cat.mp4", [("cat", 4)], keyframe_seconds=0.5)
    with av.open(folder / "cat.mp4") as source, av.open(folder / "cat.m3u8", "w") as output:
        stream = output.add_stream_from_template(source.streams.video[0])
        for packet in filter(lambda each: each.size, source.demux()):
            packet.stream = stream
            output.mux(packet)
    (folder / "page.html").write_text("<!doctype html><title>Log in</title>" + "<p>Hello" * 500)
    with wave.open(str(folder / "sound.wav"), "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(16000))
    return folder


@pytest.fixture(scope="module")
def web(folder):
    with web_server(folder) as url:
        yield url


@pytest.fixture(scope="module")
def authority(folder):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(folder / "authority.pem")
    certificate = authority.issue_cert("127.0.0.1", "localhost")
    certificate.private_key_and_cert_chain_pem.write_to_path(folder / "server.pem")
    return folder / "authority.pem"


@pytest.fixture(scope="module")
def urls(folder, web, authority):
    rtsps, rtmps, certificate = free_port(), free_port(), str(folder / "server.pem")
    settings = {"rtspsAddress": f"127.0.0.1:{rtsps}", "rtmpsAddress": f"127.0.0.1:{rtmps}"}
    for protocol in ("rtsp", "rtmp"):
        settings[f"{protocol}Encryption"] = "optional"
        settings[f"{protocol}ServerKey"] = settings[f"{protocol}ServerCert"] = certificate
    with (
        MediaServer(folder, **settings) as server,
        Camera(server.url("cat"), folder / "cat.mp4"),
        Camera(server.url("private"), folder / "cat.mp4"),
        web_server(folder, certificate) as secure_web,
    ):
        yield {
            "rtsp": server.url("cat"),
            "rtsps": f"rtsps://localhost:{rtsps}/cat",
            "rtmp": f"rtmp://127.0.0.1:{server.rtmp_port}/cat",
            "rtmps": f"rtmps://localhost:{rtmps}/cat",
            "hls": f"{web}/cat.m3u8",
            "hls over https": f"{secure_web}/cat.m3u8",
            "file": folder / "cat.mp4",
            "private": server.url("private"),
        }


@pytest.mark.parametrize(
    "kind", ["rtsp", "rtsps", "rtmp", "rtmps", "hls", "hls over https", "file"]
)
def test_each_kind_of_source_gives_a_picture(urls, kind, authority, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(authority))
    assert outcome(urls[kind]) == ("h264", 320, 240)


@pytest.mark.parametrize("kind", ["rtsps", "rtmps", "hls over https"])
def test_an_untrusted_certificate_is_refused(urls, kind):
    assert "certificate" in outcome(urls[kind])


def test_mjpeg_runs_on_the_clock_of_its_arrival(web):
    assert outcome(f"{web}/mjpeg") == ("mjpeg", 320, 240)
    assert (
        play(f"{web}/mjpeg", 1.0) < 5
    )  # At FFmpeg's invented rate, 25 pictures would have to come.


@pytest.mark.parametrize("kind", ["file", "hls"])
def test_a_recording_plays_at_its_own_pace(urls, kind):
    assert play(urls[kind], 1.0) >= 1.0


def test_a_file_loops_on_one_timeline(tmp_path):
    assert play(write_video(tmp_path / "short.mp4", [("cat", 0.4)]), 1.0) >= 1.0


def test_a_raw_password_connects_and_a_wrong_one_is_named(urls):
    assert outcome(urls["private"].replace("//", f"//{USER}:{PASSWORD}@")) == ("h264", 320, 240)
    assert "password is wrong" in outcome(urls["private"].replace("//", f"//{USER}:hunter2@"))


@pytest.mark.parametrize(
    ("address", "reason"),
    [
        ("{rtsp}-missing", "404"),
        ("{web}/missing.m3u8?token=hunter2", "404"),
        ("rtsp://user:hunter2@127.0.0.1:{closed}/a", "refused"),
        ("rtmp://127.0.0.1:{closed}/a", "refused"),
        ("{web}/page.html", "HTML page"),
        ("{web}/sound.wav", "audio but no video"),
        ("{folder}/missing.mp4", "does not exist"),
        ("{folder}/page.html", "not a video"),
    ],
)
def test_a_failure_names_its_cause_and_no_secret(urls, web, folder, address, reason):
    found = outcome(address.format(rtsp=urls["rtsp"], web=web, folder=folder, closed=free_port()))
    assert reason in found
    assert "hunter2" not in found


def test_a_playlist_from_the_network_reaches_no_local_file(folder, web):
    playlist = (folder / "cat.m3u8").read_text().replace("cat", f"file://{folder}/cat")
    (folder / "local.m3u8").write_text(playlist)
    with pytest.raises(SourceError):
        play(f"{web}/local.m3u8", 0)


def test_a_live_playlist_that_stops_growing_is_given_up(folder, web):
    playlist = (folder / "cat.m3u8").read_text().replace("#EXT-X-ENDLIST", "")
    (folder / "stuck.m3u8").write_text(re.sub(r"(EXTINF:|DURATION:)[\d.]+", r"\g<1>1", playlist))
    with pytest.raises(SourceError):
        play(f"{web}/stuck.m3u8", 60)


def test_a_new_size_that_is_announced_only_once_starts_a_new_connection(tmp_path):
    small, large = (
        write_video(tmp_path / f"{side}.flv", [("cat", 1)], (side, side)) for side in (64, 128)
    )
    header = 13
    (tmp_path / "both.flv").write_bytes(small.read_bytes() + large.read_bytes()[header:])
    with pytest.raises(SourceError, match="format has changed"):
        list(sources.recorded(tmp_path / "both.flv"))
