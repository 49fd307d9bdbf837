"""The last few seconds of a stream, still compressed, in whole keyframe groups."""

from collections import deque
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

import av

CLOCK = Fraction(1, 90_000)
"""The time base of every packet in a ring."""

RING_SECONDS = 12.0
"""Enough for an HLS burst that is still being looked at."""

RING_BYTES = 32 * 2**20
"""Half a minute at 8 Mbit/s. A longer group is cut, and its later part needs the earlier."""


@dataclass(frozen=True)
class Track:
    """What it takes to decode and show a connection's packets."""

    codec: str
    decoder: str
    extradata: bytes | None
    width: int
    height: int
    pixel_format: str | None
    pixel_aspect: float = 1.0
    rotation: int = 0
    """Degrees counter-clockwise that make the picture upright."""


@dataclass(frozen=True, slots=True)
class Packet:
    data: "av.Packet[Any]"
    time: float
    """When its picture is shown, on the connection's timeline."""
    decode_time: float
    size: int
    keyframe: bool


@dataclass
class Group:
    """A keyframe and the packets that build on it. It only ever grows."""

    track: Track
    number: int
    packets: list[Packet] = field(default_factory=list)
    size: int = 0


@dataclass(frozen=True, slots=True)
class Position:
    """A packet in its group. Holding one keeps the group decodable after the ring drops it."""

    group: Group
    index: int

    @property
    def packet(self) -> Packet:
        return self.group.packets[self.index]


class Ring:
    """One thread appends; any thread may read `groups()` and `newest`."""

    def __init__(self, track: Track) -> None:
        self.track = track
        self.newest: Position | None = None
        self._groups: deque[Group] = deque()
        self._size = 0

    def append(self, packet: Packet) -> Position:
        if not self._groups or packet.keyframe or self._groups[-1].size > RING_BYTES / 2:
            number = self._groups[-1].number + 1 if self._groups else 0
            self._groups.append(Group(self.track, number, [packet]))
        else:
            self._groups[-1].packets.append(packet)
        group = self._groups[-1]
        group.size += packet.size
        self._size += packet.size
        while len(self._groups) > 1 and (
            self._size > RING_BYTES or packet.time - self._groups[1].packets[0].time > RING_SECONDS
        ):
            self._size -= self._groups.popleft().size
        self.newest = Position(group, len(group.packets) - 1)
        return self.newest

    def groups(self) -> list[Group]:
        return list(self._groups.copy())
