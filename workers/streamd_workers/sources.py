"""Open a URL or a file, and say in plain words why that failed."""

import errno
import socket
import ssl
import time
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Event
from urllib.parse import urlsplit

import av
import certifi

from streamd.urls import SourceUrl
from streamd_workers.demuxing import LONGEST_LIVE_STEP, LONGEST_RECORDED_STEP, Demuxer, SourceError
from streamd_workers.ring import Packet, Track
from streamd_workers.timeline import Timeline

Packets = Generator[tuple[Track, Packet], None, None]

SILENCE = 10.0
"""Seconds without a video packet after which a stream is down."""

_SOCKET_TIMEOUT = 9.0
_OPENING_SECONDS = 20.0
_LONGEST_SEGMENT_WAIT = 25.0
_PLAYLIST_PATIENCE = 16  # FFmpeg counts four for each segment that is overdue.
_PROBE_SECONDS = 1.0
_HLS_PROBE_SECONDS = 5.0

_PROTOCOLS = {
    "file": "file",
    "rtsp": "tcp,rtp,udp",
    "rtsps": "tcp,tls,rtp,udp",
    "rtmp": "rtmp,tcp",
    "rtmps": "rtmps,tcp,tls",
    "http": "http,https,tcp,tls,crypto",
    "https": "http,https,tcp,tls,crypto",
}

# Formats that hold video themselves. Left out are those, like concat, that name other files.
_FORMATS = (
    "rtsp,sdp,rtp,flv,live_flv,hls,mpegts,mpeg,mov,matroska,avi,asf,ogg,mxf,nut,ivf,obu,dhav,gif,"
    "h264,hevc,m4v,mpegvideo,yuv4mpegpipe,mpjpeg,mjpeg,jpeg_pipe,aac,ac3,eac3,mp3,wav,flac,webvtt"
)

_TIMED_OUT = f"timed out: no video arrived for {SILENCE:.0f} s"
_REASONS = {
    av.error.ExitError: _TIMED_OUT,
    av.error.TimeoutError: _TIMED_OUT,
    av.error.HTTPUnauthorizedError: "the user name or password is wrong or missing (401)",
    av.error.HTTPForbiddenError: "the server forbids access (403)",
    av.error.HTTPNotFoundError: "the server has no stream at this path (404 not found)",
    av.error.HTTPBadRequestError: "the server rejects the request (400): check the path",
    av.error.HTTPOtherClientError: "the server rejects the request (4xx)",
    av.error.HTTPServerError: "the server has failed (5xx)",
    av.error.ConnectionRefusedError: "the connection was refused: check the host and port",
    av.error.ConnectionResetError: "the source closed the connection",
    av.error.BrokenPipeError: "the source closed the connection",
    av.error.EOFError: "the source ended before any video",
    av.error.FileNotFoundError: "the file does not exist",
    av.error.IsADirectoryError: "this is a folder, not a file",
    av.error.PermissionError: "permission to read it is denied",
}


@contextmanager
def opened(url: SourceUrl) -> Iterator[Demuxer]:
    """FFmpeg's errors quote the URL, so each becomes a SourceError that does not."""
    started, container = time.monotonic(), None
    try:
        with av.open(
            url.reveal(), options=_options(url), timeout=_deadlines(url), metadata_errors="replace"
        ) as container:
            yield Demuxer(container)
    except av.FFmpegError as error:
        if container is None:
            raise SourceError(_reason(error, url, time.monotonic() - started)) from None
        raise SourceError(_REASONS.get(type(error), f"it broke off: {error.strerror}")) from None


def recorded(path: Path) -> Packets:
    """A file's packets once, as fast as they are taken."""
    with opened(SourceUrl("file", "", str(path.absolute()))) as demuxer:
        for packet in demuxer.packets(Timeline(LONGEST_RECORDED_STEP), clock=None):
            yield demuxer.track, packet


def live(url: SourceUrl, stop: Event) -> Packets:
    """One connection's packets as they arrive. Ends when stopped, else with a SourceError."""
    return _looped(url, stop) if url.path else _received(url, stop)


def _looped(url: SourceUrl, stop: Event) -> Packets:
    timeline, started = Timeline(LONGEST_RECORDED_STEP), time.monotonic()
    while True:
        packet = None
        with opened(url) as demuxer:
            for packet in demuxer.packets(timeline, clock=None):
                if stop.wait(started + packet.decode_time - time.monotonic()):
                    return
                yield demuxer.track, packet
        if packet is None:
            raise SourceError("the file holds no pictures")
        timeline.restart()


def _received(url: SourceUrl, stop: Event) -> Packets:
    with opened(url) as demuxer:
        started = heard = time.monotonic()
        for packet in demuxer.packets(Timeline(LONGEST_LIVE_STEP), time.monotonic, SILENCE):
            heard = time.monotonic()
            # A recording behind a URL arrives as fast as the network allows.
            early = started + packet.decode_time - heard if demuxer.is_recording else 0
            if stop.wait(early) if early > 0 else stop.is_set():
                return
            yield demuxer.track, packet
    if time.monotonic() - heard >= _SOCKET_TIMEOUT - 1:
        raise SourceError(_TIMED_OUT)
    raise SourceError("the source ended the stream")


def _deadlines(url: SourceUrl) -> tuple[float, float] | None:
    """To open, and for a packet. FFmpeg's own timeouts see only a silent socket, and RTCP reports
    or an unchanging playlist keep one busy."""
    if url.path:
        return None
    return _OPENING_SECONDS, _LONGEST_SEGMENT_WAIT if url.scheme.startswith("http") else SILENCE


def _options(url: SourceUrl) -> dict[str, str]:
    options = {"protocol_whitelist": _PROTOCOLS[url.scheme], "format_whitelist": _FORMATS}
    if url.path:
        return options
    timeout = str(round(_SOCKET_TIMEOUT * 1e6))
    # The scheme decides which name FFmpeg heeds, and `timeout` would make RTMP listen.
    if url.scheme.startswith("rtsp"):
        options |= {"timeout": timeout, "rtsp_transport": "tcp", "allowed_media_types": "video"}
    else:
        options["rw_timeout"] = timeout
    probe = _HLS_PROBE_SECONDS if url.scheme.startswith("http") else _PROBE_SECONDS
    return options | {
        "analyzeduration": str(round(probe * 1e6)),
        "fpsprobesize": "0",
        "m3u8_hold_counters": str(_PLAYLIST_PATIENCE),
        "tls_verify": "1",
        "ca_file": ssl.get_default_verify_paths().cafile or certifi.where(),
    }


def _reason(error: av.FFmpegError, url: SourceUrl, waited: float) -> str:
    if known := _REASONS.get(type(error)):
        return known
    if url.path:
        return "the file is not a video that FFmpeg can read"
    if waited >= _SOCKET_TIMEOUT:  # A silent RTSP handshake is reported as invalid data.
        return _TIMED_OUT
    if error.errno in (errno.EHOSTUNREACH, errno.ENETUNREACH):
        return "the host cannot be reached"
    if error.errno == errno.EIO:
        try:
            socket.getaddrinfo(urlsplit(f"//{url.host}").hostname, None)
        except (socket.gaierror, ValueError):
            return "the host name is not known"
        if url.scheme.endswith("s"):
            return "the TLS handshake failed: is the server's certificate trusted here?"
    if error.errno == errno.EINVAL or isinstance(error, av.error.InvalidDataError):
        return "the address gives something other than video, such as an HTML page"
    return f"the source failed: {error.strerror}"
