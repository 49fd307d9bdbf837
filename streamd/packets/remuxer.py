"""Repackage a ring's packets as live MP4, with no re-encoding."""

from dataclasses import dataclass

import av

from streamd.packets.ring import Packet, Track
from streamd.packets.writer import VideoWriter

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


class Remuxer:
    def __init__(self, track: Track) -> None:
        self._sink = _Sink()
        options = {"movflags": _MOVFLAGS, "flush_packets": "1"}
        self._container = av.open(self._sink, "w", format="mp4", options=options)
        self._writer = VideoWriter(self._container, track)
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


def _avc(header: bytes) -> str:
    """The profile, constraints and level follow the version in the avcC box."""
    start = header.find(b"avcC") + 5
    return f"avc1.{header[start : start + 3].hex()}"
