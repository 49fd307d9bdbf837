"""Find the things that move in a fixed camera's picture, with OpenCV's background subtraction."""

import math
from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from streamd.core.views import Box
from streamd.packets.decoder import Pixels
from streamd.sampling.cells import (
    CELLS,
    CellMask,
    difference,
    differing,
    grown,
    inside,
    mask_of,
    things,
)
from streamd.sampling.gate import BLOCK_CHANGE

MOVED_CELLS = 4
"""A thing has moved if this many of its cells have changed."""

_MEMORY = 200.0  # Seconds. A thing that stops is background a tenth of that later.
_LONGEST_STEP = 2.0  # Seconds that one picture stands for.
_LONGEST_LOST = 3.0  # Seconds, after which the background starts afresh.
_MODES = 3
_DEVIATIONS = 5.0
_VARIANCES = 12.0, 400.0  # A compressed picture's noise, and leaves in the wind.
_MOST_FOREGROUND = 0.5  # Of the picture. Beyond it the light has changed, or the camera moved.
_BLENDS_IN = 0.5
_RESTLESS = (
    0.6  # The share of the time for which a cell is foreground, if it shows a tree or a screen.
)
_RESTLESS_SECONDS = 40.0
_ASTIR = 0.4, 0.1  # Shares of the picture: unlike the background, and unlike the picture before.
_UNSTEADY, _UNSTEADY_SECONDS = 0.2, 30.0  # The share of the time for which it is so.

CONTRASTS = (20, 40, 80)
"""Out of 255. A shadow or a shift of exposure may join things up at one, but not at the next."""

_STRIKING, _STRIKING_CELLS = 30, 4  # A thing differs this much in this many cells.
_SPRAWLING = 0.1  # Of the picture.
_SOLID = 0.3  # Of a blob's box.


class Motion:
    """The background learns by the second, however often it is shown a picture."""

    def __init__(self) -> None:
        self._subtractor = cv2.createBackgroundSubtractorMOG2(
            varThreshold=_DEVIATIONS**2, detectShadows=False
        )
        self._subtractor.setNMixtures(_MODES)
        self._subtractor.setVarMin(_VARIANCES[0])
        self._subtractor.setVarMax(_VARIANCES[1])
        self._time = self._began = self._lost_at = -math.inf
        """`_lost_at` is infinite while the background holds."""
        self._cells = self._background = np.zeros((CELLS, CELLS, 3), np.uint8)
        self._contrast = np.zeros((CELLS, CELLS), np.uint8)
        self._busyness = np.zeros((CELLS, CELLS), np.float32)
        self._unsteadiness = 0.0
        self.moving: list[Box] = []
        """Those of `things` that have moved since the picture before."""

    @property
    def is_lost(self) -> bool:
        """Most of the newest picture is not the background."""
        return self._lost_at < math.inf

    @property
    def is_fixed(self) -> bool:
        """False for edited video and for a camera that moves, which have no background."""
        return self._unsteadiness < _UNSTEADY

    def see(self, cells: Pixels, time: float) -> None:
        seconds, before = min(time - self._time, _LONGEST_STEP), self._cells
        if is_new_scene := time - self._lost_at >= _LONGEST_LOST:
            self._began = time
        background = cells if is_new_scene else self._subtractor.getBackgroundImage()
        self._time, self._cells, self._background = time, cells, np.asarray(background, np.uint8)
        # It learns quickly at first, so that the first picture soon fades.
        memory = min(2 * (time - self._began + _LONGEST_STEP), _MEMORY)
        found = self._subtractor.apply(cells, learningRate=1 if is_new_scene else seconds / memory)
        foreground = (np.asarray(found) > 0) & (not is_new_scene)
        self._busyness += seconds / _RESTLESS_SECONDS * (foreground - self._busyness)
        change = difference(cells, self._background)
        self._contrast = change * foreground
        is_lost = (self._contrast >= CONTRASTS[0]).mean() > _MOST_FOREGROUND
        self._lost_at = min(self._lost_at, time) if is_lost else math.inf
        moved = differing(cells, before)
        is_astir = (change >= BLOCK_CHANGE).mean() > _ASTIR[0] and moved.mean() > _ASTIR[1]
        self._unsteadiness += seconds / _UNSTEADY_SECONDS * (is_astir - self._unsteadiness)
        found_things = self.things() if self.is_fixed and moved.any() else []
        self.moving = [
            each for each in found_things if moved[inside(each, moved)].sum() >= MOVED_CELLS
        ]

    def things(self, ignored: Sequence[Box] = ()) -> list[Box]:
        """In the newest picture. Those that stand out from the background most come first."""
        cells, background, contrast = self._cells, self._background, self._contrast
        if self.is_lost or not things(contrast > 0):
            return []
        hidden = mask_of(ignored) | grown(self._busyness > _RESTLESS)
        weights = {}
        for box in _blobs(contrast * ~hidden, CONTRASTS):
            own = contrast * mask_of([box])
            # The place that a thing has left differs too, but is now like its surroundings.
            now, before = (_standing_out(each, own >= CONTRASTS[0]) for each in (cells, background))
            is_vacated = now < _BLENDS_IN * before
            if np.count_nonzero(own >= _STRIKING) >= _STRIKING_CELLS and not is_vacated:
                weights[box] = int(own[own >= _STRIKING].sum())
        return sorted(weights, key=weights.__getitem__, reverse=True)


def _blobs(contrast: Pixels, levels: Sequence[int]) -> Iterator[Box]:
    """One that sprawls, and is faint or hollow, is no one thing: the next level is tried."""
    level, *higher = levels
    for box in things(contrast >= level):
        own = contrast * mask_of([box])
        if higher and box.area > _SPRAWLING and (own >= higher[0]).mean() < _SOLID * box.area:
            yield from _blobs(own, higher)
        else:
            yield box


def _standing_out(cells: cv2.typing.MatLike, blob: CellMask) -> float:
    """How far a blob's cells are, on average, from the mean colour around it."""
    surroundings = cv2.mean(cells, (grown(grown(blob)) & ~blob).view(np.uint8))[:3]
    return float(np.abs(cells[blob] - np.array(surroundings)).mean())
