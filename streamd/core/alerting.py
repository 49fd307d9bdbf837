"""The life of an alert: one event on one stream fires once and resolves once."""

import math
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from streamd.core.memory import Pooling, Welling
from streamd.core.odds import log_odds
from streamd.core.sample import Floats, Light, Sample
from streamd.core.zapping import MATCH

Sensitivity = Literal["low", "normal", "high"]

EVIDENCE = Welling(m=1, leak=0.0)
"""Alerts go by the newest look alone, as a scene in history does."""

DENIED_EVIDENCE = Pooling(m=20, method="max")
"""What a rule denies counts as it was at its clearest of late, until it has left."""

SETTLING = 1.0
"""Seconds for which a rule that denies something lets a changing picture settle.

The first look at someone who walks in may show a person, and not yet what kind.
"""

FIRING_THRESHOLDS: dict[Sensitivity, float] = {"low": 0.85, "normal": MATCH, "high": 0.3}
"""The evidence at which an alert fires."""

GONE = 0.1
"""Evidence under this says that the thing has left."""

FAR_FAINTER = 4.0
"""So does a picture at rest under the threshold, this many log-odds below a visit's peak.

An empty room may look a little like one with a person in it, and must not hide the next visitor.
"""

LINGER = 2.0
"""Seconds from the first look that finds the thing gone to one that can resolve its alert."""

LINGER_AFTER_CUT = 6.0
"""Edited video cuts away and back. A subject is waited for as long as it was shown, up to this."""

LONGEST_LINGER = 20.0
"""What has stayed long is more likely hidden than gone, and is waited for up to this."""

PARKED = 60.0
"""Seconds in view after which a thing's alert outlasts any night that hides it."""

TIME_SLACK = 0.1
"""Keyframes that are nominally 2 s apart may be 1.97 s apart."""

_REVEALS: dict[Light, int] = {"dark": 0, "grey": 1, "colour": 2}
_LONGEST_PAUSE = 8.0  # Visitors stand still for a moment, and the next must be a new alert.
_LONGEST_VISIT = 60.0
_BEST_SECONDS = 10.0  # An older picture has left the worker's ring.


def firing_evidence(scores: Floats, newest_looks: Floats) -> Floats:
    """What a search calls a match fires a rule too, even if the newest look is less sure.

    It is for a rule that starts now. One that stood has fired on the look that made the match.
    """
    return np.where(scores >= MATCH, np.maximum(scores, newest_looks), newest_looks)


@dataclass
class Event:
    """One thing on one stream, from the first look that found it."""

    firing: bool
    first_seen: Sample | None = None
    """None for one that was taken over."""
    newest: Sample | None = None
    """None while the stream is away."""
    best: Sample | None = None
    """The look of the last few seconds that showed it most clearly."""
    best_evidence: float = 0.0
    peak: float = 0.0
    first_missed: Sample | None = None
    cut_away: bool = False
    shown: float = 0.0
    still: float = 0.0
    """The seconds of `shown` for which the picture did not change."""
    parked_in: Light | None = None
    """The light in which it stood, while a poorer one may be hiding it."""
    may_have_left: bool = False
    """There was movement as that light went, as when someone leaves and turns it off."""
    moved_at: float = -math.inf

    def note(self, sample: Sample, evidence: float) -> None:
        before = self.newest
        was_parked = self.shown >= PARKED and not self.first_missed and not self.parked_in
        if before and was_parked and _is_poorer(sample.light, before.light):
            self.parked_in = before.light
            self.may_have_left = before.encodes > 0 or self.still < PARKED
        if sample.encodes:
            self.moved_at = sample.time
        if before and evidence >= GONE:
            self.shown += (seconds := sample.time - before.time)
            self.still += seconds * (not sample.encodes)
        self.newest, self.peak = sample, max(self.peak, evidence)
        is_clearer = sample.encodes and evidence > self.best_evidence
        if not self.best or is_clearer or sample.time - self.best.time > _BEST_SECONDS:
            self.best, self.best_evidence = sample, evidence


@dataclass(frozen=True)
class Transition:
    stream: str
    state: Literal["firing", "resolved"]
    score: float
    at: float | None
    """The Unix time at which the thing was first seen, or first found gone; None for "now"."""
    event: Event | None = field(default=None, compare=False)
    """Of one that fires. The detector keeps it up to date."""
    reason: str | None = None


class Detector:
    """One rule's events. Timers run on each stream's own clock, and stop when its samples do."""

    def __init__(self, sensitivity: Sensitivity = "normal", lasting: float = 0.0) -> None:
        self.threshold = FIRING_THRESHOLDS[sensitivity]
        self.lasting = lasting
        self.denies = False
        """Whether its query wants something absent."""
        self.events: dict[str, Event] = {}

    def is_firing(self, stream: str) -> bool:
        return stream in self.events and self.events[stream].firing

    def is_fading(self, stream: str) -> bool:
        """Whether the last look missed the thing, so that its alert may be about to resolve."""
        return stream in self.events and self.events[stream].first_missed is not None

    def resume(self, stream: str) -> None:
        """Take over an alert that was raised earlier and is still open."""
        self.events[stream] = Event(firing=True)

    def interrupt(self, stream: str) -> None:
        """The stream has dropped. Its alert stays open, since nobody saw the thing leave."""
        if self.is_firing(stream):
            event = self.events[stream]
            event.newest = event.first_missed = None
        else:
            self.events.pop(stream, None)

    def observe(self, sample: Sample, evidence: float, cut: bool = False) -> Transition | None:
        """`cut` says that the picture is of another scene than the one before."""
        event = self.events.get(sample.stream)
        if event is None:
            if evidence < self.threshold:
                return None
            event = self.events[sample.stream] = Event(firing=False, first_seen=sample)
        event.note(sample, evidence)
        if event.firing:
            event.cut_away = cut or (event.cut_away and evidence < self.threshold)
            return self._observe_firing(event, sample, evidence)
        if evidence < self.threshold / 2:
            del self.events[sample.stream]
            return None
        first = event.first_seen or sample
        lasting = max(self.lasting, SETTLING if self.denies and sample.encodes else 0.0)
        if evidence < self.threshold or sample.time - first.time < lasting - TIME_SLACK:
            return None
        event.firing = True
        return Transition(sample.stream, "firing", evidence, first.shown_at, event)

    def _observe_firing(self, event: Event, sample: Sample, evidence: float) -> Transition | None:
        if event.parked_in:
            return self._observe_hidden(event, event.parked_in, sample, evidence)
        if evidence >= GONE and not self._has_passed(event, sample, evidence):
            event.first_missed = None
            return None
        first = event.first_missed = event.first_missed or sample
        if sample.time - first.time < _linger(event, first) - TIME_SLACK:
            return None
        del self.events[sample.stream]
        return Transition(sample.stream, "resolved", evidence, first.shown_at)

    def _has_passed(self, event: Event, sample: Sample, evidence: float) -> bool:
        if sample.encodes or evidence >= self.threshold or event.shown >= PARKED:
            return False
        peak, now = log_odds(np.array([event.peak, evidence], np.float32)).tolist()
        return bool(peak - now >= FAR_FAINTER)

    def _observe_hidden(
        self, event: Event, parked_in: Light, sample: Sample, evidence: float
    ) -> Transition | None:
        first = event.first_missed = event.first_missed or sample
        is_seen, is_overdue = evidence >= self.threshold, sample.time - first.time > LONGEST_LINGER
        if not _is_poorer(sample.light, parked_in) or (is_seen and not is_overdue):
            event.parked_in = event.first_missed = None
            return None
        if not is_overdue:
            return None
        # A room that was left lies still. Where the movement goes on, it was that of a street.
        lies_still = event.moved_at - first.time < LONGEST_LINGER / 2
        has_left = event.may_have_left and lies_still and evidence < GONE
        event.may_have_left = False
        # This light does not show the parked one, so one that is seen is another, to be told of.
        if not (has_left or is_seen):
            return None
        del self.events[sample.stream]
        return Transition(sample.stream, "resolved", evidence, first.shown_at)


def _is_poorer(light: Light, than: Light) -> bool:
    return _REVEALS[light] < _REVEALS[than]


def _linger(event: Event, first_missed: Sample) -> float:
    for_stillness = event.still / 2 if event.still >= _LONGEST_PAUSE else 0.0
    for_staying = event.shown / 10 if event.shown >= _LONGEST_VISIT else 0.0
    linger = min(max(LINGER, for_stillness, for_staying), LONGEST_LINGER)
    if event.cut_away:
        shown_for = first_missed.time - event.first_seen.time if event.first_seen else math.inf
        return max(linger, min(shown_for, LINGER_AFTER_CUT))
    return linger
