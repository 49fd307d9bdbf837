"""A view of a picture as the model gets it, with the stream's masks painted over."""

from collections.abc import Sequence

import cv2
import numpy as np

from streamd.core.views import Box
from streamd_workers.packets.decoding import Picture, Pixels
from streamd_workers.sampling.cells import inside

_PAINT = 128


def masked(pixels: Pixels, masks: Sequence[Box]) -> Pixels:
    """`pixels` are of the whole picture. Scaling smears an edge, so a mask gets one more."""
    if masks:
        pixels = pixels.copy()
    for mask in masks:
        wider = (slice(max(0, each.start - 1), each.stop + 1) for each in inside(mask, pixels))
        pixels[tuple(wider)] = _PAINT
    return pixels


def cut_out(picture: Picture, box: Box, masks: Sequence[Box], size: int) -> Pixels:
    """Stretched to a square of this size."""
    width, height = picture.shown_size
    scaled = min(width, round(size / box.width)), min(height, round(size / box.height))
    pixels = masked(picture.pixels(*scaled), masks)
    part = cv2.resize(pixels[inside(box, pixels)], (size, size), interpolation=cv2.INTER_CUBIC)
    return np.asarray(part, np.uint8)
