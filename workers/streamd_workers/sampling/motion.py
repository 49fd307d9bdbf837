"""Find the things that move in a fixed camera's picture, with OpenCV's background subtraction."""

import cv2
import numpy as np

from streamd.core.views import Box
from streamd_workers.packets.decoding import Pixels
from streamd_workers.sampling.cells import Marks, grown, inside, marking, things

_LEARNING_RATE = 0.01  # A thing that stops is background some ten looks later.
_MODES = 3
_DEVIATIONS = 5.0
_VARIANCES = 12.0, 400.0  # A compressed picture's noise, and leaves in the wind.
_MOST_FOREGROUND = 0.5  # Of the picture. Beyond it the light has changed, or the camera moved.
_STRIKING, _STRIKING_CELLS = 30, 4  # A thing differs this much, out of 255, in this many cells.
_FEWER_EDGES = 0.75


class Motion:
    def __init__(self) -> None:
        self._subtractor = cv2.createBackgroundSubtractorMOG2(
            varThreshold=_DEVIATIONS**2, detectShadows=False
        )
        self._subtractor.setNMixtures(_MODES)
        self._subtractor.setVarMin(_VARIANCES[0])
        self._subtractor.setVarMax(_VARIANCES[1])
        self._looks_lost = 2

    def things(self, cells: Pixels, ignored: Marks) -> list[Box]:
        """Those that stand out from the background most come first. Call it at every look."""
        is_new_scene = self._looks_lost >= 2
        found = self._subtractor.apply(cells, learningRate=1 if is_new_scene else _LEARNING_RATE)
        foreground = (np.asarray(found) > 0) & (not is_new_scene)
        self._looks_lost = self._looks_lost + 1 if foreground.mean() > _MOST_FOREGROUND else 0
        if self._looks_lost or not (boxes := things(foreground & ~ignored)):
            return []
        background = np.asarray(self._subtractor.getBackgroundImage(), np.uint8)
        contrast = cv2.absdiff(cells, background).max(axis=2) * foreground
        edges, edges_before = _edges(cells), _edges(background)
        weights = {}
        for box in boxes:
            own, around = contrast[inside(box, cells)], grown(marking([box]) & foreground)
            # The place that a thing has left differs too, but has lost its outline.
            is_vacated = edges[around].sum() < _FEWER_EDGES * edges_before[around].sum()
            if np.count_nonzero(own >= _STRIKING) >= _STRIKING_CELLS and not is_vacated:
                weights[box] = int(own.sum())
        return sorted(weights, key=weights.__getitem__, reverse=True)


def _edges(cells: Pixels) -> cv2.typing.MatLike:
    edges: cv2.typing.MatLike = np.abs(cv2.Laplacian(cells, cv2.CV_16S)).sum(axis=2)
    return edges
