"""Each kind of source, from a real server on loopback."""

import itertools
import time
import wave

import av
import pytest
import trustme

from streamd import sources
from streamd.packets.demuxer import SourceError
from tests.support.cameras import PASSWORD, USER, Camera, MediaServer
from tests.support.sources import live, outcome
from tests.support.videos import write_video
from tests.support.waiting import free_port
from tests.support.web import web_server
from tests.support.wires import rtsp_redirect, tcp_server


def play(url, seconds):
    """The time that has passed once `seconds` of video have come."""
    started = time.monotonic()
    with live(url) as packets:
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
def test_an_untrusted_certificate_is_refused_unless_the_stream_opts_out(urls, kind):
    assert "certificate is not trusted" in outcome(urls[kind])
    assert outcome(urls[kind], verify_tls=False) == ("h264", 320, 240)


@pytest.mark.parametrize("scheme", ["https", "rtsps"])
def test_a_trusted_certificate_for_another_host_is_refused(folder, tmp_path, monkeypatch, scheme):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "authority.pem")
    certificate = authority.issue_cert("camera.example").private_key_and_cert_chain_pem
    certificate.write_to_path(tmp_path / "server.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))
    with web_server(folder, tmp_path / "server.pem") as url:
        assert "mismatch" in outcome(f"{url.replace('https', scheme)}/cat.m3u8")


def test_a_segment_s_certificate_is_verified_too(urls, folder, web):
    secure = urls["hls over https"].removesuffix(".m3u8")
    (folder / "mixed.m3u8").write_text((folder / "cat.m3u8").read_text().replace("cat", secure))
    assert "certificate is not trusted" in outcome(f"{web}/mixed.m3u8")


def test_an_rtsp_redirect_is_followed_but_only_to_rtsp(urls, folder):
    with tcp_server(rtsp_redirect(urls["rtsp"])) as port:
        assert outcome(f"rtsp://127.0.0.1:{port}/old") == ("h264", 320, 240)
    with tcp_server(rtsp_redirect(f"file://{folder}/cat.mp4")) as port:
        assert "not an RTSP address" in outcome(f"rtsp://127.0.0.1:{port}/old")


def test_a_camera_that_wants_a_digest_login_connects(folder, tmp_path):
    login = {"user": USER, "pass": PASSWORD, "permissions": [{"action": "read"}]}
    users = [login, {"user": "any", "permissions": [{"action": "publish"}]}]
    with (
        MediaServer(tmp_path, rtspAuthMethods=["digest"], authInternalUsers=users) as server,
        Camera(server.url("cat"), folder / "cat.mp4") as camera,
    ):
        assert outcome(camera.url, username=USER, password=PASSWORD) == ("h264", 320, 240)


def test_a_real_server_s_low_latency_hls_and_nested_rtmp_path_play(folder, tmp_path):
    hls = f"127.0.0.1:{free_port()}"
    with (
        MediaServer(tmp_path, hls=True, hlsAddress=hls) as server,
        Camera(server.url("yard/north/cat"), folder / "cat.mp4"),
    ):
        with live(f"http://{hls}/yard/north/cat/index.m3u8") as packets:
            times = [packet.time for _, packet in itertools.islice(packets, 25)]
        assert times == pytest.approx([number / 10 for number in range(25)])
        assert outcome(f"rtmp://127.0.0.1:{server.rtmp_port}/yard/north/cat") == ("h264", 320, 240)


def test_an_rtsp_stream_of_sound_alone_is_named(urls):
    url = f"{urls['rtsp']}-sound"
    with av.open(url, "w", format="rtsp", options={"rtsp_transport": "tcp"}) as microphone:
        microphone.add_stream("pcm_mulaw", 8000, layout="mono")
        microphone.start_encoding()
        assert "audio" in outcome(url)


def test_mjpeg_runs_on_the_clock_of_its_arrival(web):
    assert outcome(f"{web}/mjpeg") == ("mjpeg", 320, 240)
    assert (
        play(f"{web}/mjpeg", 1.0) < 5
    )  # At FFmpeg's invented rate, 25 pictures would have to come.


def test_a_very_short_recording_on_the_web_loops_too(web, folder):
    write_video(folder / "blink.mp4", [("cat", 0.2)])
    assert play(f"{web}/blink.mp4", 1.0) >= 1.0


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
        ("http://127.0.0.1:{closed}/a?key=hunter2", "refused"),
        ("{rtmp}-missing", "no video over RTMP"),
        ("{web}/page.html", "HTML page"),
        ("{web}/sound.wav", "audio but no video"),
        ("{folder}/missing.mp4", "does not exist"),
        ("{folder}/page.html", "not a video"),
    ],
)
def test_a_failure_names_its_cause_and_no_secret(urls, web, folder, address, reason):
    found = outcome(address.format(**urls, web=web, folder=folder, closed=free_port()))
    assert reason in found
    assert "hunter2" not in found


def test_a_new_size_that_is_announced_only_once_starts_a_new_connection(tmp_path):
    small, large = (
        write_video(tmp_path / f"{side}.flv", [("cat", 1)], (side, side)) for side in (64, 128)
    )
    header = 13
    (tmp_path / "both.flv").write_bytes(small.read_bytes() + large.read_bytes()[header:])
    with pytest.raises(SourceError, match="format has changed"):
        list(sources.recorded(tmp_path / "both.flv"))
