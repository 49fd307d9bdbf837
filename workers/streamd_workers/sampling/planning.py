"""Which packets of a stream to look at, decided from their times and sizes alone."""

import math
from dataclasses import dataclass

from streamd_workers.packets.ring import Packet

LOOK_INTERVAL = 2.0
"""Seconds between regular looks. Where keyframes are further apart, looks fall between them."""

KEYFRAME_PATIENCE = 0.6
"""A regular look waits this much longer for a keyframe that is due, which is far cheaper."""

SHORTEST_KEYFRAME_GAP = 1.0
"""Keyframes closer together than this are not all looked at."""

SHORTEST_GAP = 0.5
"""An extra look this near another would show little new."""

DEFAULT_BUDGET = 0.7
"""Encodes a second for a busy stream: its regular looks, and extra ones with the rest."""

CUT_SIZE = 0.4
CUT_SURGE = 2.0
"""A packet at least CUT_SIZE of a keyframe, and CUT_SURGE times the usual, starts a new scene."""

_EXTRA_LOOKS_SAVED = 3.0
_REGULAR_LOOKS_SAVED = 1.5
_SIZE_SMOOTHING = 0.2
_KEYFRAME_JITTER = 0.15
_SLACK = 0.05


class Allowance:
    """A token bucket on a stream's own clock."""

    def __init__(self, rate: float, most: float) -> None:
        self._rate, self._most = rate, most
        self._tokens, self._time = most if rate else 0.0, 0.0

    def spend(self, time: float) -> bool:
        self._tokens = min(self._most, self._tokens + max(0.0, time - self._time) * self._rate)
        self._time = max(time, self._time)
        if self._tokens < 1 - _SLACK:
            return False
        self._tokens -= 1
        return True


def regular_allowance(budget: float) -> Allowance:
    return Allowance(min(budget, 1 / LOOK_INTERVAL), _REGULAR_LOOKS_SAVED)


@dataclass(frozen=True)
class Plan:
    extra: bool
    """An extra look has been paid for already, so it is encoded whenever it shows a change."""


class Planner:
    def __init__(self, budget: float = DEFAULT_BUDGET) -> None:
        self._extra = Allowance(max(0.0, budget - 1 / LOOK_INTERVAL), _EXTRA_LOOKS_SAVED)
        self._last_look = self._last_regular = self._last_keyframe_look = -math.inf
        self._keyframe: Packet | None = None
        self._usual_size = 0.0
        self._wanted = False
        self.keyframe_interval: float | None = None

    def look_closer(self) -> None:
        """Take an extra look soon, if the budget has one."""
        self._wanted = True

    def spare(self, time: float) -> bool:
        """Take an encode from the extra looks' budget, for a further part of one picture."""
        return self._extra.spend(time)

    def consider(self, packet: Packet) -> Plan | None:
        time = packet.time
        since_regular = time - self._last_regular + _SLACK
        if packet.keyframe:
            if self._keyframe:
                self.keyframe_interval = time - self._keyframe.time
            self._keyframe = packet
            if time - self._last_keyframe_look + _SLACK >= SHORTEST_KEYFRAME_GAP:
                self._last_keyframe_look = time
                return self._take(time, extra=False)
        elif self._starts_scene(packet):
            self._wanted = True
        if self._last_look == -math.inf and time < LOOK_INTERVAL:
            return None  # Joined in mid-group: nothing decodes before the first keyframe.
        keyframe_in = self._time_to_keyframe(time)
        if since_regular >= LOOK_INTERVAL + _SLACK and not (
            keyframe_in <= KEYFRAME_PATIENCE and since_regular < LOOK_INTERVAL + KEYFRAME_PATIENCE
        ):
            return self._take(time, extra=False)
        if self._wanted and time - self._last_look + _SLACK >= SHORTEST_GAP:
            self._wanted = False
            regular_in = LOOK_INTERVAL - (time - self._last_regular)
            if regular_in + _SLACK >= SHORTEST_GAP and self._extra.spend(time):
                return self._take(time, extra=True)
        return None

    def _take(self, time: float, extra: bool) -> Plan:
        self._last_look, self._wanted = time, False
        if not extra:
            self._last_regular = time
        return Plan(extra)

    def _time_to_keyframe(self, time: float) -> float:
        if self._keyframe is None:
            return math.inf
        due_in = self._keyframe.time + (self.keyframe_interval or LOOK_INTERVAL) - time
        return due_in if due_in > -_KEYFRAME_JITTER else math.inf

    def _starts_scene(self, packet: Packet) -> bool:
        usual = self._usual_size
        self._usual_size += (packet.size - usual) * (_SIZE_SMOOTHING if usual else 1.0)
        return (
            self._keyframe is not None
            and packet.size >= CUT_SIZE * self._keyframe.size
            and packet.size >= CUT_SURGE * usual > 0
        )
