"""Backtests: the alerts that a rule would have raised on the scenes in history."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

import numpy as np

from streamd.core.alerting import Detector
from streamd.core.intervals import Hit, Intervals
from streamd.core.policy import Now, Policy, Terms
from streamd.core.sample import Encoding, Sample
from streamd.core.segmentation import LONGEST_GAP

_LOOK_SECONDS = 2.0
_MOVING_SECONDS = 30.0  # A picture that has stood for a scene longer than this was standing still.

_NOTHING = np.zeros(0, np.float32)
_SOME_PICTURE = Encoding(_NOTHING, 0.0, np.zeros(0, np.int32), _NOTHING)


def firings(intervals: Intervals, terms: Terms, denies: bool) -> Iterator[Hit]:
    """The alerts by stream, oldest first. Each starts when it would have been raised."""
    places = range(len(intervals.levels))
    for stream, own in groupby(places, intervals.streams.__getitem__):
        yield from _firings_on(stream, list(own), intervals, Policy(terms), denies)


def _firings_on(
    stream: str, places: list[int], intervals: Intervals, policy: Policy, denies: bool
) -> Iterator[Hit]:
    detector, raised, last = policy.detector, None, math.inf
    assert isinstance(detector, Detector)
    detector.denies = denies

    def hit(first: int, started: float, last: int, ended: float) -> Hit:
        return replace(intervals.hit(np.arange(first, last + 1)), started=started, ended=ended)

    columns = intervals.started, intervals.ended, intervals.levels
    for place, started, ended, level in zip(
        places, *(each[places].tolist() for each in columns), strict=True
    ):
        if started - last > LONGEST_GAP:
            detector.reset(stream)
        last = ended
        for look in _looks(stream, started, ended):
            if not detector.events and level < detector.threshold:
                break
            now = Now(look.time, look.time)
            told = policy.admit(detector.observe(look, level), now) or next(
                policy.review(now), None
            )
            if told and raised:
                yield hit(*raised, place, max(raised[1], told.at or look.time))
                raised = None
            elif told:
                raised = place, look.time
    if raised:
        yield hit(*raised, places[-1], last)


def _looks(stream: str, started: float, ended: float) -> Iterator[Sample]:
    """Stand-in samples for one scene: as often as a worker's at first, then ever more rarely."""
    at = started
    while True:
        yield Sample(stream, at, at, _SOME_PICTURE if at - started < _MOVING_SECONDS else None)
        if ended - at < _LOOK_SECONDS * 1.5:
            return
        at = min(at + max(_LOOK_SECONDS, (at - started) / 16), ended - _LOOK_SECONDS / 2)
