"""The alerts that a rule would have raised, from its query's level through the past."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from streamd.core.alerting import Detector
from streamd.core.intervals import Hit, Intervals
from streamd.core.sample import Encoding, Sample
from streamd.core.segmentation import LONGEST_GAP

_LOOK_SECONDS = 2.0
_MOVING_SECONDS = 30.0  # A picture that has stood for a scene longer than this was standing still.
_HOURS_STEP = 60.0

_NOTHING = np.zeros(0, np.float32)
_SOME_PICTURE = Encoding(_NOTHING, 0.0, np.zeros(0, np.int32), _NOTHING)


def firings(moments: Intervals, detector: Detector) -> Iterator[Hit]:
    """By stream, oldest first. Each starts when it would have fired."""
    last: tuple[str, float] = "", 0.0
    firing: tuple[int, float] | None = None

    def ending(place: int, at: float) -> Hit:
        assert firing
        return replace(moments.hit(np.arange(firing[0], place + 1)), started=firing[1], ended=at)

    columns = moments.streams, moments.started, moments.ended, moments.levels
    for place, (stream, started, ended, level) in enumerate(zip(*map(list, columns), strict=True)):
        if stream != last[0]:
            if firing:
                yield ending(place - 1, last[1])
            detector.events.clear()
            firing = None
        elif started - last[1] > LONGEST_GAP:
            detector.interrupt(stream)
        last = stream, ended
        for look in _looks(stream, started, ended):
            if not detector.events and level < detector.threshold:
                break
            transition = detector.observe(look, level)
            if transition and transition.state == "firing":
                firing = place, look.time
            elif transition:
                yield ending(place, transition.at or look.time)
                firing = None
    if firing:
        yield ending(len(moments.levels) - 1, last[1])


def raised(
    found: Iterator[Hit], cooldown: float, is_active_at: Callable[[float], bool]
) -> Iterator[Hit]:
    """One that fires in a cool-down, or out of hours, is raised later if it lasts that long."""
    cool_until: dict[str, float] = {}
    for each in found:
        at = max(each.started, cool_until.get(each.stream, -math.inf))
        while at <= each.ended and not is_active_at(at):
            at += _HOURS_STEP - at % _HOURS_STEP
        if at <= each.ended:
            cool_until[each.stream] = at + cooldown
            yield replace(each, started=at)


def _looks(stream: str, started: float, ended: float) -> Iterator[Sample]:
    """As a worker's would have come, but ever fewer as the scene goes on unchanged."""
    at = started
    while True:
        yield Sample(stream, at, at, _SOME_PICTURE if at - started < _MOVING_SECONDS else None)
        if ended - at < _LOOK_SECONDS * 1.5:
            return
        at = min(at + max(_LOOK_SECONDS, (at - started) / 16), ended - _LOOK_SECONDS / 2)
