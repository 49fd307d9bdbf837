"""HLS: follow a playlist, and play each of its segments once."""

import itertools
import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Protocol
from urllib.parse import urljoin

import m3u8

from streamd.packets.demuxer import SourceError
from streamd.sources.fetcher import FETCHED, Feed
from streamd.sources.player import SILENCE, Packets, Player

PLAYLIST = 8 * 2**20, "the playlist"
SEGMENT = 128 * 2**20, "a segment"
"""The most bytes that each may have, and what an error calls it."""

LATE = 3.5
"""Seconds by which a segment may be overdue before the stream is down."""

_BACKLOG = 3
_LONGEST_TARGET = 60.0
_LARGEST_NUMBER = 2**63
_POLL_SECONDS = 0.5
_EARLY_SECONDS = 1.0
_STALE_SEGMENTS = 3  # A cache may lag this far. A playlist further back has started afresh.


class Origin(Protocol):
    """Where playlists and segments lie: on the web, or in a folder."""

    def fetch(
        self, url: str, most: int, what: str, span: tuple[int, int] | None = None
    ) -> tuple[str, bytes]: ...


@dataclass(frozen=True)
class _Part:
    """A file, or some bytes of one."""

    url: str
    span: tuple[int, int] | None = None


@dataclass(frozen=True)
class _Segment:
    number: int
    seconds: float
    part: _Part
    header: _Part | None
    key: _Part | None
    vector: bytes
    starts_afresh: bool


@dataclass(frozen=True)
class _Playlist:
    url: str
    segments: list[_Segment]
    target_seconds: float
    has_ended: bool
    variant: str | None = None
    """The largest rendition, if this only lists others."""


def is_playlist(head: bytes) -> bool:
    return head.removeprefix(b"\xef\xbb\xbf").lstrip().startswith(b"#EXTM3U")


class Follower:
    def __init__(self, player: Player, origin: Origin, url: str, playlist: bytes) -> None:
        self._player, self._origin = player, origin
        self._playlist = _read(url, playlist)
        if self._playlist.variant:
            self._playlist = _read(*origin.fetch(self._playlist.variant, *PLAYLIST))
        has_ended = self._playlist.has_ended or player.is_hurried
        if has_ended and not self._playlist.segments:
            raise SourceError("its playlist lists no video")
        self.is_recording = has_ended and player.bookmark.segment is None
        self._key: tuple[_Part, bytes] | None = None
        self._run = 0
        self._previous: _Segment | None = None

    def packets(self) -> Packets:
        """Segments that follow on from each other are one container to FFmpeg."""
        segments = iter(self._playlist.segments) if self.is_recording else self._live_segments()
        watchdog = self._player.watchdog
        for _, run in itertools.groupby(segments, self._run_of):
            feed = Feed(self._joined(run), watchdog)
            yield from self._player.play(feed, FETCHED, paced=self.is_recording)

    def _run_of(self, segment: _Segment) -> int:
        before, self._previous = self._previous, segment
        self._run += segment.starts_afresh or not before or before.header != segment.header
        return self._run

    def _live_segments(self) -> Iterator[_Segment]:
        bookmark, watchdog = self._player.bookmark, self._player.watchdog
        segments = self._playlist.segments
        if segments and segments[-1].number < (bookmark.segment or 0) - _STALE_SEGMENTS:
            bookmark.segment = None
        segments, pause, has_failed = segments[-_BACKLOG:], _POLL_SECONDS, False
        while True:
            loaded_at = time.monotonic()
            watchdog.patience = max(SILENCE, self._playlist.target_seconds + LATE)
            for segment in filter(self._is_new, segments):
                bookmark.segment = segment.number
                yield segment
            if self._playlist.has_ended:
                return
            watchdog.wait(loaded_at + pause - time.monotonic())
            if watchdog.is_overdue:
                raise SourceError("timed out: its playlist has stopped growing")
            try:
                self._playlist = _read(*self._origin.fetch(self._playlist.url, *PLAYLIST))
                has_failed = False
            except SourceError:
                if has_failed:  # Once may be a playlist caught while it was being written.
                    raise
                has_failed = True
            segments = list(filter(self._is_new, self._playlist.segments))
            pause = max(_POLL_SECONDS, segments[-1].seconds - _EARLY_SECONDS if segments else 0)

    def _is_new(self, segment: _Segment) -> bool:
        played = self._player.bookmark.segment
        return played is None or segment.number > played

    def _joined(self, segments: Iterator[_Segment]) -> Iterator[bytes]:
        bookmark, may_skip = self._player.bookmark, False
        for index, segment in enumerate(segments):
            if segment.header and index == 0:
                header = self._fetch(segment.header)
                yield header if header[4:8].isalpha() else self._decrypted(header, segment)
            try:
                data = self._decrypted(self._fetch(segment.part), segment)
            except SourceError:
                if not may_skip:
                    raise
                may_skip = False
                continue
            may_skip = True
            if not self.is_recording:
                bookmark.segment_seconds, bookmark.segment_at = segment.seconds, time.monotonic()
            yield data

    def _fetch(self, part: _Part) -> bytes:
        return self._origin.fetch(part.url, *SEGMENT, part.span)[1]

    def _decrypted(self, data: bytes, segment: _Segment) -> bytes:
        if not segment.key:
            return data
        from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

        if not self._key or self._key[0] != segment.key:
            self._key = segment.key, self._fetch(segment.key)
        try:
            cipher = Cipher(algorithms.AES(self._key[1]), modes.CBC(segment.vector)).decryptor()
            padded = cipher.update(data) + cipher.finalize()
            return padded[: -padded[-1]]
        except (ValueError, IndexError):
            raise SourceError("a segment cannot be decrypted with the playlist's key") from None


def _read(url: str, data: bytes) -> _Playlist:
    try:
        parsed = m3u8.parse(data.decode("utf-8-sig", "replace"))
        if variants := parsed["playlists"]:
            return _Playlist(url, [], 0, True, urljoin(url, max(variants, key=_size)["uri"]))
        if "targetduration" not in parsed:
            raise SourceError("this is no HLS playlist: `streamd import` adds a list of streams")
        if not 0 <= parsed["media_sequence"] < _LARGEST_NUMBER:
            raise ValueError
        target = min(_LONGEST_TARGET, parsed["targetduration"])
        return _Playlist(url, list(_segments(parsed, url, target)), target, parsed["is_endlist"])
    except (ValueError, LookupError, TypeError, ArithmeticError):
        raise SourceError("its playlist is malformed") from None


def _size(variant: dict[str, Any]) -> tuple[int, int]:
    facts = variant["stream_info"]
    height = facts.get("resolution", "0").strip('"').lower().rpartition("x")[2]
    return int(height), facts.get("bandwidth", 0)


def _segments(parsed: dict[str, Any], url: str, target: float) -> Iterator[_Segment]:
    end = 0
    for number, each in enumerate(parsed["segments"], parsed["media_sequence"]):
        if "uri" not in each:  # A low-latency segment that is not whole yet.
            return
        part = _part(url, each, end)
        end = part.span[1] if part.span else 0
        key = each.get("key", {"method": "NONE"})
        if key["method"] not in ("NONE", "AES-128"):
            raise SourceError("its video is protected by DRM or SAMPLE-AES, which streamd lacks")
        if not each["gap_tag"]:
            yield _Segment(
                number,
                max(0.0, min(target + 1, each["duration"])),
                part,
                _part(url, each["init_section"]) if "init_section" in each else None,
                _part(url, key) if key["method"] != "NONE" else None,
                (int(key["iv"], 16) if "iv" in key else number).to_bytes(16),
                each["discontinuity"],
            )


def _part(base: str, facts: dict[str, Any], start: int = 0) -> _Part:
    url = urljoin(base, facts["uri"])
    if not facts.get("byterange"):
        return _Part(url)
    length, _, offset = facts["byterange"].strip('"').partition("@")
    start = int(offset or start)
    return _Part(url, (start, start + int(length)))
