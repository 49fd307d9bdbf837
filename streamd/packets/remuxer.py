"""Repackage a ring's packets as MP4, live or as a clip, with no re-encoding."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

import av
from av.container import OutputContainer

from streamd.packets.ring import CLOCK, Packet, Track

BROWSER_CODECS = {"h264", "hevc", "vp9", "av1"}

_MOVFLAGS = "frag_every_frame+empty_moov+default_base_moof+skip_trailer"

# Browsers check these strings for the family only, and read the rest from the file itself.
_FAMILY = {"hevc": "hev1.1.6.L123.B0", "vp9": "vp09.00.41.08", "av1": "av01.0.08M.08"}


@dataclass
class Chunk:
    data: bytes
    keyframe: bool
    """Whether a viewer can start here."""


class _Sink:
    def __init__(self) -> None:
        self._parts: list[bytes] = []

    def write(self, data: bytes) -> int:
        self._parts.append(bytes(data))
        return len(data)

    def take(self) -> bytes:
        parts, self._parts = self._parts, []
        return b"".join(parts)


class _Writer:
    def __init__(self, container: OutputContainer, track: Track, origin: float = 0.0) -> None:
        self.stream = container.add_stream_from_template(track.template, opaque=True)
        self.stream.time_base = CLOCK
        self._container, self._origin = container, round(origin / CLOCK)
        self._last_dts: int | None = None

    def write(self, packet: Packet) -> None:
        copy = av.Packet(packet.data)
        dts = packet.data.dts or 0
        self._last_dts = dts = dts if self._last_dts is None else max(dts, self._last_dts + 1)
        copy.dts, copy.pts = dts - self._origin, max(dts, packet.data.pts or 0) - self._origin
        copy.stream, copy.time_base, copy.is_keyframe = self.stream, CLOCK, packet.keyframe
        self._container.mux_one(copy)


class Remuxer:
    def __init__(self, track: Track) -> None:
        self._sink = _Sink()
        options = {"movflags": _MOVFLAGS, "flush_packets": "1"}
        self._container = av.open(self._sink, "w", format="mp4", options=options)
        self._writer = _Writer(self._container, track)
        self._container.start_encoding()
        self.header = self._sink.take()
        self.mime = f'video/mp4; codecs="{_FAMILY.get(track.codec) or _avc(self.header)}"'
        self._held_keyframe = False

    def add(self, packets: list[Packet]) -> list[Chunk]:
        """A packet comes out when the next goes in, which tells how long it lasts.

        Only the first keyframe starts a chunk, so that a viewer who joins gets a burst whole.
        """
        chunks: list[Chunk] = []
        for packet in packets:
            self._writer.write(packet)
            if data := self._sink.take():
                if chunks and (chunks[-1].keyframe or not self._held_keyframe):
                    chunks[-1].data += data
                else:
                    chunks.append(Chunk(data, self._held_keyframe))
            self._held_keyframe = packet.keyframe
        return chunks

    def close(self) -> None:
        self._container.close()


def clip(track: Track, packets: list[Packet], start: float) -> bytes:
    """A whole file, whose index comes first, so that it plays while it downloads.

    What lies between the first keyframe and `start` is needed to decode, but players skip it.
    """
    with tempfile.TemporaryDirectory(prefix="streamd-") as folder:
        path = Path(folder, "clip.mp4")  # FFmpeg opens it again, by name, to move the index.
        with av.open(str(path), "w", options={"movflags": "faststart"}) as container:
            writer = _Writer(container, track, origin=max(start, packets[0].time))
            if track.codec == "hevc":
                writer.stream.codec_tag = "hvc1"  # Apple's players refuse the other one.
            for packet in packets:
                writer.write(packet)
        return path.read_bytes()


def _avc(header: bytes) -> str:
    """The profile, constraints and level follow the version in the avcC box."""
    start = header.find(b"avcC") + 5
    return f"avc1.{header[start : start + 3].hex()}"
