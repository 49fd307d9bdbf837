"""The few fitted weights that turn a model's similarities into probabilities."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from streamd.errors import InvalidError
from streamd.model.weights import DEFAULT_MODEL, SHIPPED_DIR, model_dir, not_calibrated, replacing
from streamd.model.wording import plain_phrase

FORMAT = 1
CALIBRATION_FILE = "calibration.json"

WEIGHT_NAMES = ("base", "breadth", "emptiness", "likeness", "rivals", "kinds", "blank")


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
            return cls.parse(model, json.loads(path.read_bytes()))
        except (OSError, ValueError, KeyError, TypeError) as error:
            cause = f"it lacks {error}" if isinstance(error, KeyError) else error
            raise not_calibrated(model, f"cannot use {path}: {cause}") from error

    @classmethod
    def parse(cls, model: str, stored: Any) -> Self:
        if (stored["format"], stored["model"]) != (FORMAT, model):
            raise ValueError("it was made for another model or version")
        weights = {name: float(stored["weights"][name]) for name in WEIGHT_NAMES}
        if not all(map(math.isfinite, weights.values())):
            raise ValueError("a weight is not a number")
        return cls(model, weights)

    def as_json(self) -> dict[str, Any]:
        return {"format": FORMAT, "model": self.model, "weights": dict(self.weights)}

    def save(self, path: Path) -> None:
        with replacing(path) as file:
            file.write(json.dumps(self.as_json(), indent=2).encode() + b"\n")


@dataclass(frozen=True)
class LeftOut:
    """For each phrase that went into a calibration, the fit that did without it."""

    fits: Mapping[str, Calibration]

    @classmethod
    def read(cls, model: str, path: Path) -> Self:
        try:
            stored = json.loads(path.read_bytes())
            return cls({phrase: Calibration.parse(model, fit) for phrase, fit in stored.items()})
        except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
            raise InvalidError(f"Cannot use the left-out fits in {path}: {error}") from error

    def save(self, path: Path) -> None:
        with replacing(path) as file:
            file.write(json.dumps({key: fit.as_json() for key, fit in self.fits.items()}).encode())

    def for_query(self, text: str) -> Calibration | None:
        """None for a query that was in no fit, and so needs no other."""
        return self.fits.get(plain_phrase(text))
