"""Alerts about a stream itself: it gives no picture, or always the same one."""

from dataclasses import dataclass
from typing import Literal

from streamd.core.alerting import Transition

Health = Literal["well", "frozen", "down", "starting"]
"""A stream is starting until a worker has tried it, as at start-up and after a hand-over."""

LEAST_DOWN = 5.0
"""Seconds. A camera that allows one viewer refuses a new worker's first try."""

LONGEST_START = 120.0
"""Seconds after which a stream that is still starting counts as down: no worker may be running."""

FREEZE_NOTICED = 20.0
"""Seconds within which a worker reports a frozen picture, on each connection anew."""

STEADY = 2.0
"""Seconds for which a stream must be well again."""


@dataclass
class _Spell:
    since: float
    firing: bool = False
    failing_since: float | None = None
    well_since: float | None = None
    reconnected: bool = False


class OutageDetector:
    """One rule's events. `now` is on a clock that only runs forward."""

    def __init__(self, kind: Literal["down", "frozen"], lasting: float) -> None:
        self._kind = kind
        self._lasting = max(lasting, LEAST_DOWN) if kind == "down" else lasting
        self.spells: dict[str, _Spell] = {}

    def is_fading(self, stream: str) -> bool:
        return stream in self.spells and self.spells[stream].well_since is not None

    def resume(self, stream: str) -> None:
        """Take over an alert that was raised earlier and is still open."""
        self.spells[stream] = _Spell(0.0, firing=True, reconnected=True)

    def forget(self, stream: str) -> Transition | None:
        """The stream was paused or removed, or the rule no longer covers it."""
        spell = self.spells.pop(stream, None)
        return Transition(stream, "resolved", 0.0, None) if spell and spell.firing else None

    def observe(
        self, stream: str, health: Health, now: float, unix_time: float, reason: str | None = None
    ) -> Transition | None:
        is_live = health in ("well", "frozen")
        is_ill = health == "frozen" if self._kind == "frozen" else not is_live
        spell = self.spells.get(stream)
        if spell and spell.firing:
            if is_ill or not is_live:
                spell.well_since, spell.reconnected = None, not is_live
                return None
            return self._observe_recovery(stream, spell, now, unix_time)
        if not is_ill:
            return self.forget(stream)
        spell = self.spells[stream] = spell or _Spell(now)
        if health == self._kind and spell.failing_since is None:
            spell.failing_since = now
        failed = spell.failing_since is not None and now - spell.failing_since >= self._lasting
        if not failed and now - spell.since < max(self._lasting, LONGEST_START):
            return None
        spell.firing = True
        return Transition(stream, "firing", 1.0, unix_time - (now - spell.since), reason=reason)

    def _observe_recovery(
        self, stream: str, spell: _Spell, now: float, unix_time: float
    ) -> Transition | None:
        if spell.well_since is None:
            spell.well_since = now
        patience = FREEZE_NOTICED if self._kind == "frozen" and spell.reconnected else STEADY
        if (well_for := now - spell.well_since) < patience:
            return None
        del self.spells[stream]
        return Transition(stream, "resolved", 0.0, unix_time - well_for)
