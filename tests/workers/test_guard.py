"""No URL leads to a file, socket file or link-local address, nor a file out of its folder."""

import socket
import subprocess
import sys
from pathlib import Path

import pytest

from streamd.sources.network import guarded
from tests.support.playlists import ways_to
from tests.support.sources import outcome
from tests.support.videos import write_video
from tests.support.web import web_server

_UNSHARE = ["unshare", "--map-root-user", "--net", "--mount"]
_SETUP = """
ip link set lo up && ip address add 169.254.7.7/32 dev lo && ip address add fe80::7/64 dev lo &&
ip link set lo multicast on && ip route add 224.0.0.0/4 dev lo src 127.0.0.1 &&
mount --bind "$0" /etc/hosts && exec "$@"
"""


@pytest.mark.parametrize("form", ["file://{}/a.ts", "concat:{}/a.ts", "unix://{}/socket"])
def test_no_redirect_or_playlist_reaches_a_file_or_a_socket_file(tmp_path, form):
    write_video(tmp_path / "a.ts", [("cat", 1)], (96, 64))
    with web_server(tmp_path, routes=(routes := {})) as site:
        for url in ways_to(form.format(tmp_path), site, routes):
            assert "address" in outcome(url), url


def test_a_list_of_files_from_the_network_is_not_followed(tmp_path):
    write_video(tmp_path / "a.ts", [("cat", 1)], (96, 64))
    (tmp_path / "list").write_text("ffconcat version 1.0\nfile a.ts\n" + "#\n" * 50)
    with web_server(tmp_path) as site:
        assert "something other than video" in outcome(f"{site}/list")


@pytest.mark.parametrize(
    "entry", ["../a.ts", "%2e%2e/a.ts", "{}/a.ts", "file://{}/a.ts", "link.ts"]
)
@pytest.mark.parametrize(
    "listing",
    [
        "#EXTINF:1,\n{}",
        '#EXT-X-MAP:URI="{}"\n#EXTINF:1,\nown.ts',
        "#EXT-X-STREAM-INF:BANDWIDTH=1\n{}",
    ],
    ids=["segment", "header", "variant"],
)
def test_a_local_playlist_reaches_nothing_outside_its_folder(tmp_path, listing, entry):
    (media := tmp_path / "media").mkdir()
    (media / "link.ts").symlink_to(write_video(tmp_path / "a.ts", [("cat", 0.2)], (96, 64)))
    listed = listing.format(entry.format(tmp_path))
    (media / "a.m3u8").write_text(f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n{listed}\n#EXT-X-ENDLIST")
    assert "outside its own folder" in outcome(media / "a.m3u8")


def test_a_local_list_of_files_is_not_followed(tmp_path):
    write_video(tmp_path / "a.ts", [("cat", 0.2)], (96, 64))
    (tmp_path / "list.ffconcat").write_text("ffconcat version 1.0\nfile a.ts\n")
    assert "not a video" in outcome(tmp_path / "list.ffconcat")


def test_a_guarded_socket_reaches_no_socket_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with socket.socket(socket.AF_UNIX) as server, socket.socket(socket.AF_UNIX) as client:
        server.bind("socket")
        server.listen()
        with guarded(), pytest.raises(OSError, match="never opens"):
            client.connect("socket")
        client.connect("socket")


def test_link_local_addresses_multicast_and_discovery_in_a_network_of_their_own(tmp_path):
    """There the addresses are this test's, so even a broken guard would reach nobody else."""
    (tmp_path / "hosts").write_text("127.0.0.1 localhost both\n169.254.7.7 sly both\n")
    isolated = [*_UNSHARE, "sh", "-c", _SETUP, tmp_path / "hosts"]
    if subprocess.run(["env", *isolated, "true"], capture_output=True).returncode:
        pytest.skip("no network namespace can be made here")
    tests = [sys.executable, "-m", "pytest", Path(__file__).with_name("own_network.py")]
    tests += ["-p", "no:cacheprovider", "--basetemp", tmp_path / "inside"]
    done = subprocess.run([*isolated, *tests], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
