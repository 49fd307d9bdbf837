"""Tell a frozen picture from a quiet scene: a sensor never gives the same picture twice."""

import math
from collections import deque

import av
import numpy as np
from numpy.typing import NDArray

from streamd.records.streams import FROZEN_AFTER
from streamd_workers.decoding import Picture

SAME = 0.15
"""Mean difference, out of 255, under which two pictures are one. A quiet room gives over 0.5."""

_SAMPLES_A_SIDE = 64
_MOVED = 32
_MOVED_SHARE = 0.001
_COMPARISONS = 6
_REPEATS = 2  # An encoder's changing quality makes even a frozen picture differ at times.
_LONGEST_GROUP = 35.0


class Freeze:
    def __init__(self) -> None:
        self._before: NDArray[np.int16] | None = None
        self._group, self._compared_at = -1, -math.inf
        self._moved_at = 0.0
        self._repeats: deque[bool] = deque(maxlen=_COMPARISONS)
        self.is_frozen = False

    def see(self, picture: Picture, group: int) -> None:
        """Only pictures of different keyframe groups count: within one, noise may not be sent."""
        levels, before = _levels(picture.frame), self._before
        if before is None or before.shape != levels.shape:
            change = np.full(1, _MOVED)
        else:
            change = np.abs(levels - before)
        if np.count_nonzero(change >= _MOVED) > _MOVED_SHARE * change.size:
            self._moved_at = picture.time
            self._repeats.clear()
        elif group != self._group or picture.time - self._compared_at > _LONGEST_GROUP:
            self._repeats.append(bool(change.mean() < SAME))
        else:
            return
        self._before, self._group, self._compared_at = levels, group, picture.time
        is_still = picture.time - self._moved_at >= FROZEN_AFTER
        self.is_frozen = is_still and sum(self._repeats) >= _REPEATS


def _levels(frame: av.VideoFrame) -> NDArray[np.int16]:
    """Single pixels of its brightness, since scaling would average the noise away."""
    plane, extra_bits = frame.planes[0], max(0, frame.format.components[0].bits - 8)
    rows = np.frombuffer(plane, np.uint16 if extra_bits else np.uint8).reshape(frame.height, -1)
    step = max(1, min(frame.width, frame.height) // _SAMPLES_A_SIDE)
    return (rows[::step, : frame.width : step] >> extra_bits).astype(np.int16)
