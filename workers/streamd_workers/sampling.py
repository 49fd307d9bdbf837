"""From one connection's packets to the pictures worth encoding. Shared by workers and `replay`."""

import math
from dataclasses import dataclass
from typing import Literal

from streamd_workers.decoding import Decoder, Picture, Pixels
from streamd_workers.gate import Gate
from streamd_workers.planning import Planner, regular_allowance
from streamd_workers.ring import Packet, Position, Ring, Track

Cause = Literal["stirring", "change", "age", "none"]
"""Why a picture is encoded. "stirring" is a change in a scene that was still a moment ago."""

_STIRRING_SECONDS = 4.5  # Two looks, since the first may catch only the edge of what is coming.


@dataclass(frozen=True)
class Look:
    position: Position
    extra: bool


@dataclass(frozen=True)
class Sighting:
    time: float
    pixels: Pixels | None
    """The model's input, or None when the scene is unchanged."""
    cause: Cause


class Sampler:
    """`push` is cheap and belongs to the thread that reads; `look` may run in another."""

    def __init__(self, track: Track, size: int, budget: float) -> None:
        self.ring = Ring(track)
        self.planner = Planner(budget)
        self.decoder = Decoder()
        self.gate = Gate()
        self._size = size
        self._allowance = regular_allowance(budget)
        self._last_time = self._last_still = -math.inf
        self._last_seen: Picture | Position | None = None
        self.shown_size = track.width, track.height

    def push(self, packet: Packet) -> Look | None:
        position = self.ring.append(packet)
        plan = self.planner.consider(packet)
        return Look(position, plan.extra) if plan else None

    def look(self, look: Look) -> Sighting | None:
        """None if the look gave no sound picture, or a changed one that is over the budget."""
        picture = self.decoder.picture_at(look.position)
        if picture is None or picture.time <= self._last_time:
            return None
        # A keyframe is quick to decode again, and a hundredth of the memory until then.
        alone = look.position.index == 0 and self.decoder.keyframes_stand_alone
        self._last_seen = look.position if alone and look.position.packet.keyframe else picture
        self.shown_size = picture.shown_size
        pixels = picture.pixels(self._size, self._size)
        cause = self._cause(pixels, picture.time)
        if cause != "none":
            if not (look.extra or self._allowance.spend(look.position.packet.time)):
                return None
            self.gate.remember(pixels, picture.time)
        self._last_time = picture.time
        return Sighting(picture.time, None if cause == "none" else pixels, cause)

    def _cause(self, pixels: Pixels, time: float) -> Cause:
        if self.gate.differs(pixels):
            return "stirring" if time - self._last_still <= _STIRRING_SECONDS else "change"
        self._last_still = time
        return "age" if self.gate.has_aged(time) else "none"

    def last_picture(self) -> Picture | None:
        """The picture of the latest look. Any thread may ask."""
        seen = self._last_seen
        return Decoder().picture_at(seen) if isinstance(seen, Position) else seen
