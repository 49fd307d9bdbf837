"""Samples and queries in a toy space, where a picture's first number is its probability."""

import math
from dataclasses import dataclass

import numpy as np

from streamd.core.sample import STRONGEST_CONCEPTS, Encoding, Sample

DIMENSIONS = 3


@dataclass(frozen=True)
class Axis:
    """A query whose probability is one coordinate of the embedding."""

    index: int = 0

    @property
    def key(self):
        return f"axis {self.index}"

    @property
    def directions(self):
        return np.eye(DIMENSIONS, dtype=np.float32)[[self.index]]

    def probabilities(self, cosines, encodings):
        return cosines[:, 0]


def seen(stream, time, first, second=0.0, parts=(), scene=1.0):
    """`first` of None is an unchanged picture. Samples of another `scene` sign are a cut apart."""
    encoding = None
    if first is not None:
        encoding = Encoding(
            np.array([first, second, scene * math.sqrt(2)], np.float32),
            0.0,
            np.zeros(STRONGEST_CONCEPTS, np.int32),
            np.zeros(STRONGEST_CONCEPTS, np.float32),
        )
    parts = {name: seen(stream, time, each).encoding for name, each in dict(parts).items()}
    return Sample(stream, time, 1000 + time, encoding, parts)
