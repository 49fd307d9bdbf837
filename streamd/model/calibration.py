"""The few fitted weights that turn a model's similarities into probabilities."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from streamd.model.weights import DEFAULT_MODEL, SHIPPED_DIR, model_dir, not_calibrated, replacing

FORMAT = 1
CALIBRATION_FILE = "calibration.json"

WEIGHT_NAMES = ("base", "likeness", "lead", "breadth")


@dataclass(frozen=True)
class Calibration:
    model: str
    weights: Mapping[str, float]

    @classmethod
    def load(cls, model: str, data_dir: Path) -> Self:
        """The user's own fit if there is one, else the one that ships."""
        own = model_dir(model, data_dir) / CALIBRATION_FILE
        return cls.read(model, own) if own.exists() else cls.shipped(model)

    @classmethod
    def shipped(cls, model: str) -> Self:
        if model != DEFAULT_MODEL:
            raise not_calibrated(model, "has no calibration")
        return cls.read(model, SHIPPED_DIR / CALIBRATION_FILE)

    @classmethod
    def read(cls, model: str, path: Path) -> Self:
        try:
            stored = json.loads(path.read_bytes())
            if (stored["format"], stored["model"]) != (FORMAT, model):
                raise ValueError("it was made for another model or version")
            weights = {name: float(stored["weights"][name]) for name in WEIGHT_NAMES}
            if not all(map(math.isfinite, weights.values())):
                raise ValueError("a weight is not a number")
        except (OSError, ValueError, KeyError, TypeError) as error:
            cause = f"it lacks {error}" if isinstance(error, KeyError) else error
            raise not_calibrated(model, f"cannot use {path}: {cause}") from error
        return cls(model, weights)

    def save(self, path: Path) -> None:
        stored = {"format": FORMAT, "model": self.model, "weights": dict(self.weights)}
        with replacing(path) as file:
            file.write(json.dumps(stored, indent=2).encode() + b"\n")
