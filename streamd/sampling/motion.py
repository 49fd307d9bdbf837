"""Find the things that move in a fixed camera's picture, with OpenCV's background subtraction."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from streamd.core.views import Box
from streamd.packets.decoder import Pixels
from streamd.sampling.cells import CELLS, CellMask, grown, mask_of, things

_HISTORY = 100  # Looks. A thing that stops is background a tenth of that later.
_MODES = 3
_DEVIATIONS = 5.0
_VARIANCES = 12.0, 400.0  # A compressed picture's noise, and leaves in the wind.
_MOST_FOREGROUND = 0.5  # Of the picture. Beyond it the light has changed, or the camera moved.
_BLENDS_IN = 0.5
_RESTLESS = 0.6  # The share of looks at which a cell is foreground, if it shows a tree or a screen.
_RESTLESS_SMOOTHING = 0.05

CONTRASTS = (20, 40, 80)
"""Out of 255. A shadow or a shift of exposure may join things up at one, but not at the next."""

_STRIKING, _STRIKING_CELLS = 30, 4  # A thing differs this much in this many cells.
_SPRAWLING = 0.1  # Of the picture.
_SOLID = 0.3  # Of a blob's box.


class Motion:
    def __init__(self) -> None:
        self._subtractor = cv2.createBackgroundSubtractorMOG2(
            _HISTORY, _DEVIATIONS**2, detectShadows=False
        )
        self._subtractor.setNMixtures(_MODES)
        self._subtractor.setVarMin(_VARIANCES[0])
        self._subtractor.setVarMax(_VARIANCES[1])
        self._looks_lost = 2
        self._busyness = np.zeros((CELLS, CELLS), np.float32)

    def things(self, cells: Pixels, ignored: CellMask) -> list[Box]:
        """Those that stand out from the background most come first. Call it at every look."""
        is_new_scene = self._looks_lost >= 2
        background = cells if is_new_scene else self._subtractor.getBackgroundImage()
        # 1 starts afresh, and -1 learns quickly at first, so that the first picture soon fades.
        found = self._subtractor.apply(cells, learningRate=1 if is_new_scene else -1)
        foreground = (np.asarray(found) > 0) & (not is_new_scene)
        self._busyness += _RESTLESS_SMOOTHING * (foreground - self._busyness)
        if not things(foreground):
            self._looks_lost = 0
            return []
        contrast = cv2.absdiff(cells, background).max(axis=2) * foreground
        is_lost = (contrast >= CONTRASTS[0]).mean() > _MOST_FOREGROUND
        self._looks_lost = self._looks_lost + 1 if is_lost else 0
        if is_lost:
            return []
        ignored = ignored | grown(self._busyness > _RESTLESS)
        weights = {}
        for box in _blobs(contrast * ~ignored, CONTRASTS):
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
