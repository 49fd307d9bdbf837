"""When something moved on a stream, and whether it is edited video, on which that says nothing."""

import math
import time

from streamd.recording.segments import Span, merged
from streamd.sampling.sampler import Sampler

LEAD, TAIL = 5.0, 10.0
"""Seconds that are kept before something moves, and after."""

EDITED_SHARE, EDITED_MEMORY = 0.15, 1_800.0
"""Edited video has had no fixed background for this share of about the last so many seconds.

A camera that loses its background for a moment, as when somebody fills the picture, stays a camera.
"""

_TELLING_SECONDS = 10.0  # It takes this long to tell edited video from a camera's.
_LONGEST_STEP = 2.0
_LAPSE = 60.0


class Movement:
    def __init__(self) -> None:
        self.spans: list[Span] = []
        """Of the last minute, each with its lead and its tail."""
        self._moved_at = self._noted_at = -math.inf
        self._watched = self._unfixed = 0.0

    @property
    def is_edited(self) -> bool:
        return self._unfixed > EDITED_SHARE * self._watched

    @property
    def is_undecided(self) -> bool:
        return self._watched < _TELLING_SECONDS

    def note(self, sampler: Sampler) -> None:
        is_fixed, newest = sampler.glances.is_fixed, sampler.ring.newest
        if is_fixed is None or newest is None:
            return
        seconds = min(time.monotonic() - self._noted_at, _LONGEST_STEP)
        self._noted_at, kept = time.monotonic(), math.exp(-seconds / EDITED_MEMORY)
        self._watched = kept * self._watched + seconds
        self._unfixed = kept * self._unfixed + seconds * (not is_fixed)
        moved_at = sampler.glances.moved_at if is_fixed else newest.packet.time
        if moved_at != self._moved_at and math.isfinite(moved_at):
            at = time.time() - (newest.packet.time - moved_at)
            spans = merged(sorted([*self.spans, (at - LEAD, at + TAIL)]))
            self.spans = [each for each in spans if each[1] > at - _LAPSE]
        self._moved_at = moved_at
