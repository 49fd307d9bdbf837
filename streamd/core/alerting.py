"""The life of an alert: one event on one stream fires once and resolves once."""

import math
from dataclasses import dataclass
from typing import Literal

from streamd.core.memory import Welling
from streamd.core.sample import TICK, Sample

Sensitivity = Literal["low", "normal", "high"]

EVIDENCE = Welling(m=2, leak=0.0)
"""Alerts use a shorter memory than ranking, so that one clear picture fires at once."""

FIRING_MARKS: dict[Sensitivity, float] = {"low": 0.9, "normal": 0.7, "high": 0.45}
"""The evidence at which an alert fires."""

GONE = 0.1
"""Evidence under this says that the thing has left."""

LINGER = 1.0
"""Seconds from the first look that finds the thing gone to one that can resolve its alert."""

LINGER_AFTER_CUT = 6.0
"""Edited video cuts away and back. A subject is waited for as long as it was shown, up to this."""

_TIME_SLACK = 0.1  # Keyframes that are nominally 2 s apart may be 1.97 s apart.


def beyond_doubt(mark: float) -> float:
    """From this evidence on, one look fires. Under it, a second must agree."""
    return (1 + mark) / 2


@dataclass(frozen=True)
class Transition:
    stream: str
    state: Literal["firing", "resolved"]
    score: float
    at: float | None
    """The Unix time at which the thing was first seen, or first found gone; None for "now"."""


@dataclass
class _Event:
    firing: bool
    first_seen: Sample | None = None
    first_missed: Sample | None = None
    cut_away: bool = False


class Watcher:
    """One rule's events. Timers run on each stream's own clock, and stop when its samples do."""

    def __init__(self, sensitivity: Sensitivity = "normal", lasting: float = 0.0) -> None:
        self.mark = FIRING_MARKS[sensitivity]
        self.lasting = lasting
        self.events: dict[str, _Event] = {}

    def is_firing(self, stream: str) -> bool:
        return stream in self.events and self.events[stream].firing

    def resume(self, stream: str) -> None:
        """Take over an alert that was raised earlier and is still open."""
        self.events[stream] = _Event(firing=True)

    def interrupt(self, stream: str) -> None:
        """The stream has dropped. Its alert stays open, since nobody saw the thing leave."""
        if self.is_firing(stream):
            self.resume(stream)
        else:
            self.events.pop(stream, None)

    def observe(self, sample: Sample, evidence: float, cut: bool = False) -> Transition | None:
        """`cut` says that the picture is of another scene than the one before."""
        event = self.events.get(sample.stream)
        if event is None:
            if evidence < self.mark:
                return None
            event = self.events[sample.stream] = _Event(firing=False, first_seen=sample)
        if event.firing:
            event.cut_away = cut or (event.cut_away and evidence < self.mark)
            return self._observe_firing(event, sample, evidence)
        if evidence < self.mark / 2:
            del self.events[sample.stream]
            return None
        first = event.first_seen or sample
        lasting = self.lasting if evidence >= beyond_doubt(self.mark) else max(self.lasting, TICK)
        if evidence < self.mark or sample.time - first.time < lasting - _TIME_SLACK:
            return None
        event.firing = True
        return Transition(sample.stream, "firing", evidence, first.shown_at)

    def _observe_firing(self, event: _Event, sample: Sample, evidence: float) -> Transition | None:
        if evidence >= GONE:
            event.first_missed = None
            return None
        first = event.first_missed = event.first_missed or sample
        shown_for = first.time - event.first_seen.time if event.first_seen else math.inf
        linger = max(LINGER, min(shown_for, LINGER_AFTER_CUT)) if event.cut_away else LINGER
        if sample.time - first.time < linger - _TIME_SLACK:
            return None
        del self.events[sample.stream]
        return Transition(sample.stream, "resolved", evidence, first.shown_at)
