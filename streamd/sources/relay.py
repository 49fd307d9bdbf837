"""RTSP and RTMP. FFmpeg speaks them to a relay on loopback, which holds the real connection.

Left to itself, FFmpeg would follow an RTSP redirect to any address, and could not be interrupted.
"""

import re
import select
import socket
import ssl
import threading
import time
from contextlib import closing, suppress
from dataclasses import replace

from streamd.errors import InvalidError
from streamd.packets.demuxer import ONLY_AUDIO, SourceError
from streamd.sources.containers import CLOSED, Opening, probing
from streamd.sources.network import MOST_REDIRECTS, explained, guarded, tls_context
from streamd.sources.player import SILENCE, Packets, Player, Watchdog
from streamd.urls import SourceUrl

_PROBE_SECONDS = 1.0
_POLL_MILLISECONDS = 250
_GATHERING_SECONDS = 0.05  # Waking for every packet would cost more than demuxing them does.
_CHUNK = 2**16
_MOST_AT_ONCE = 2**22
_LONGEST_HANDSHAKE = 2**18

# FFmpeg drops a carriage return wherever it stands.
_LOCATION = re.compile(b"\r*".join(bytes([each]) for each in b"location:"), re.IGNORECASE)
_REDIRECT = re.compile(rb"RTSP/\S+ 3\d\d.*?\nlocation:[ \t]*(\S+)", re.IGNORECASE | re.DOTALL)
_RTMP_APPLICATION = re.compile(r"/[^/]*(?:/[^/:]*(?=/))?")  # As FFmpeg divides the path.


def packets(player: Player) -> Packets:
    url = player.source.url
    for _ in range(MOST_REDIRECTS):
        player.watchdog.forgive()
        with closing(_Relay(url, player.source.verify_tls, player.watchdog)) as relay:
            try:
                return (yield from player.play(relay.url.reveal(), _opening(url), None, True))
            except SourceError:
                if relay.has_only_audio:
                    raise SourceError(ONLY_AUDIO) from None
                if not (moved := relay.redirect()):
                    raise
        url = moved.with_login_of(url)
    raise SourceError("it redirects too many times")


def _opening(url: SourceUrl) -> Opening:
    if url.scheme.startswith("rtsp"):
        options = {
            "protocol_whitelist": "tcp",
            "rtsp_transport": "tcp",
            "allowed_media_types": "video",
        }
        unreadable = "it gives no video over RTSP: check the port and the path"
        return Opening(options | probing(_PROBE_SECONDS), unreadable, format="rtsp")
    application = found[0] if (found := _RTMP_APPLICATION.match(url.rest)) else "/"
    options = {
        "protocol_whitelist": "rtmp,tcp",
        "format_whitelist": "flv,live_flv",
        "rtmp_tcurl": f"{url.scheme}://{url.host}{application}",
    }
    unreadable = "it gives no video over RTMP: check the port, the path and the stream's key"
    if url.username:
        unreadable += ", and give a login as the server takes it, such as ?user=NAME&pass=PASSWORD"
    return Opening(options | probing(_PROBE_SECONDS), unreadable)


class _Relay:
    def __init__(self, url: SourceUrl, verify_tls: bool, watchdog: Watchdog) -> None:
        self._real, self._watchdog = url, watchdog
        self._source = _connect(url, verify_tls)
        self._listener = socket.create_server(("127.0.0.1", 0))
        host = f"127.0.0.1:{self._listener.getsockname()[1]}"
        self.url = replace(url, scheme=url.scheme.removesuffix("s"), host=host)
        self._is_shaking_hands = self.url.scheme == "rtsp"
        self._handshake = b""
        """What an RTSP source has said before it is asked to play."""
        self._is_closed = False
        self._thread = threading.Thread(target=self._run, name="relay", daemon=True)
        self._thread.start()

    def close(self) -> None:
        """Call once FFmpeg is done. Its farewell to the source is passed on first."""
        self._is_closed = True
        self._thread.join()

    @property
    def has_only_audio(self) -> bool:
        return b"\nm=audio" in self._handshake and b"\nm=video" not in self._handshake

    def redirect(self) -> SourceUrl | None:
        if not (found := _REDIRECT.search(self._handshake)):
            return None
        with suppress(InvalidError):
            url = SourceUrl.parse(found[1].decode(errors="replace"))
            if url.host == self.url.host:
                return replace(url, scheme=self._real.scheme, host=self._real.host)
            if url.scheme.startswith("rtsp"):
                return url
        raise SourceError("it redirects to something that is not an RTSP address") from None

    def _run(self) -> None:
        with self._source, suppress(OSError):
            with self._listener:
                while not _await(self._listener):
                    if self._is_closed:
                        return
                ffmpeg, _ = self._listener.accept()
            with ffmpeg:
                ffmpeg.settimeout(SILENCE)
                ffmpeg.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                with suppress(OSError):
                    self._pump(ffmpeg)
                with suppress(OSError):
                    ffmpeg.shutdown(socket.SHUT_WR)
                while self._pass_request(ffmpeg):
                    pass

    def _pump(self, ffmpeg: socket.socket) -> None:
        """Until either side closes, or the watchdog has a fault."""
        while not self._watchdog.fault:
            ready = _await(ffmpeg, self._source)
            if ffmpeg.fileno() in ready and not self._pass_request(ffmpeg):
                return
            if self._source.fileno() in ready and not self._pass_answer(ffmpeg):
                return
            if not self._is_shaking_hands:
                time.sleep(_GATHERING_SECONDS)

    def _pass_request(self, ffmpeg: socket.socket) -> bool:
        request = ffmpeg.recv(_CHUNK)
        if self._is_shaking_hands and request:
            self._watchdog.feed()  # A camera that wakes on demand may be slow at every step.
            self._is_shaking_hands = not request.startswith(b"PLAY ")
        if self.url.scheme == "rtsp" and b"Authorization: Digest" not in request:
            # A digest signs the address, so there the relay's own has to stay.
            real = f" {self._real.scheme}://{self._real.host}"
            request = request.replace(f" rtsp://{self.url.host}".encode(), real.encode(), 1)
        self._source.sendall(request)
        return bool(request)

    def _pass_answer(self, ffmpeg: socket.socket) -> bool:
        answer, is_open = bytearray(), True
        try:
            while is_open and len(answer) < _MOST_AT_ONCE:
                answer += (chunk := self._source.recv(_CHUNK))
                is_open = bool(chunk)
        except (BlockingIOError, ssl.SSLWantReadError):
            pass
        except OSError:
            is_open = False
        if self._is_shaking_hands:
            start = len(self._handshake)
            self._handshake += answer
            if len(self._handshake) > _LONGEST_HANDSHAKE:
                return False
            for found in _LOCATION.finditer(self._handshake):
                if found.end() > start:
                    answer[found.end() - 1 - start] = ord("-")  # Hides a redirect from FFmpeg.
        ffmpeg.sendall(answer)
        return is_open


def _connect(url: SourceUrl, verify_tls: bool) -> socket.socket:
    try:
        with guarded():
            source = socket.create_connection((url.hostname, url.port), SILENCE)
        source.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if url.scheme.endswith("s"):
            source = tls_context(verify_tls).wrap_socket(source, server_hostname=url.hostname)
    except (OSError, ValueError) as error:
        raise explained(error) or SourceError(CLOSED) from None
    source.setblocking(False)
    return source


def _await(*sockets: socket.socket) -> list[int]:
    """The descriptors of those that can be read, after a short wait at most."""
    poll = select.poll()
    for each in sockets:
        poll.register(each, select.POLLIN)
    return [descriptor for descriptor, _ in poll.poll(_POLL_MILLISECONDS)]
