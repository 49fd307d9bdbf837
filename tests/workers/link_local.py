"""Tests that `test_guard` runs in a network namespace. Elsewhere their server cannot start."""

import socket

import pytest

from tests.support.pages import install_plugin
from tests.support.playlists import ways_to
from tests.support.sources import outcome
from tests.support.videos import write_video
from tests.support.web import redirect, web_server
from tests.support.wires import rtsp_redirect, tcp_server


@pytest.fixture
def trap(request):
    """The port of a link-local server. It must hear only the connection that proves it is there."""
    host, heard = getattr(request, "param", "169.254.7.7"), []

    def note(connection):
        heard.append(connection)
        connection.sendall(b"!")

    with tcp_server(note, host) as port:
        yield port
        with socket.create_connection((host, port)) as proof:
            assert proof.recv(1) == b"!"
    assert len(heard) == 1


@pytest.mark.parametrize("host", ["169.254.7.7", "sly", "[::ffff:169.254.7.7]"])
def test_no_way_leads_to_a_link_local_address(tmp_path, trap, host):
    for scheme in ("http", "https", "rtsp", "rtsps", "rtmp", "rtmps"):
        assert "link-local" in outcome(f"{scheme}://{host}:{trap}/a"), scheme
    (tmp_path / "a.ts").write_bytes(bytes(16))
    with web_server(tmp_path, routes=(routes := {})) as site:
        for url in ways_to(f"http://{host}:{trap}/a.ts", site, routes):
            assert "link-local" in outcome(url), url
    with tcp_server(rtsp_redirect(f"rtsp://{host}:{trap}/a")) as port:
        assert "link-local" in outcome(f"rtsp://127.0.0.1:{port}/a")


@pytest.mark.parametrize("trap", ["fe80::7%lo"], indirect=True)
def test_nor_over_ipv6(tmp_path, trap):
    assert "link-local" in outcome(f"rtsp://[fe80::7]:{trap}/a")
    with web_server(tmp_path, routes={"/a": redirect(f"http://[fe80::7%lo]:{trap}/")}) as site:
        assert "link-local" in outcome(f"{site}/a")


def test_an_oddly_written_rtsp_redirect_is_not_followed(trap):
    with tcp_server(rtsp_redirect(f"rtsp://169.254.7.7:{trap}/a", "LOCA\rtion")) as port:
        assert "no video" in outcome(f"rtsp://127.0.0.1:{port}/a")


@pytest.mark.usefixtures("trap")
def test_a_host_s_other_address_is_used(tmp_path):
    write_video(tmp_path / "a.ts", [("cat", 1)], (96, 64))
    with web_server(tmp_path) as site:
        assert outcome(f"{site.replace('127.0.0.1', 'both')}/a.ts") == ("h264", 96, 64)


def test_streamlink_is_guarded_too(tmp_path, trap, monkeypatch):
    install_plugin(tmp_path, monkeypatch)

    def page(request):
        if request.headers["User-Agent"] == "streamd":
            request.answer(b"<html>")
        else:
            redirect(f"http://sly:{trap}/")(request)

    with web_server(tmp_path, routes={"/watch": page}) as site:
        assert "link-local" in outcome(f"{site}/watch")
