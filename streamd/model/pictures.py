"""Turns pictures into encodings."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from streamd.core.sample import Encoding
from streamd.model.towers import PictureTower
from streamd.model.vocabulary import Vocabulary


class PictureEncoder(PictureTower):
    """`device` is auto, cpu, cuda or cuda:N. `threads` limits torch in the whole process."""

    def __init__(
        self, model: str, data_dir: Path, device: str = "auto", threads: int | None = None
    ) -> None:
        # First, so that a model that cannot be used is refused before it is downloaded.
        self.vocabulary = Vocabulary.load(model, data_dir)
        super().__init__(model, device, threads)

    def encode(self, pictures: NDArray[np.uint8]) -> list[Encoding]:
        return self.vocabulary.encodings(self.embed(pictures))
