"""Fits a calibration's weights to labelled pictures."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from streamd.core.sample import Encodings
from streamd.model.calibration import WEIGHT_NAMES, Calibration
from streamd.model.scoring import Phrase

Doubles = NDArray[np.float64]
Flags = NDArray[np.bool_]

MOST_PRESENT = 60
"""What one query's positives count for at most, so that no query or long scene decides the fit."""

MOST_ROWS = 4000
"""Of one query's positives, and of its negatives, more than this are thinned evenly."""

RIDGE = 0.1
"""Holds a weight that the labels say nothing about at its starting value."""

_MOST_STEPS = 100
_SETTLED = 1e-3


@dataclass(frozen=True)
class Cases:
    """Pairs of a picture and a phrase, one a row."""

    signs: Doubles
    """In the order of WEIGHT_NAMES."""
    penalty: Doubles
    shown: Doubles
    counts: Doubles

    @classmethod
    def of(cls, phrase: Phrase, encodings: Encodings, present: Flags, absent: Flags) -> Self:
        signs = phrase.signs(encodings.embedding @ phrase.embedding, encodings)
        columns = [np.broadcast_to(signs.get(name, 0.0), len(present)) for name in WEIGHT_NAMES]
        positives, negatives = _thinned(present), _thinned(absent)
        rows = np.concatenate([positives, negatives])
        positive_count = min(int(present.sum()), MOST_PRESENT) / max(len(positives), 1)
        negative_count = absent.sum() / max(len(negatives), 1)
        return cls(
            np.stack(columns, axis=1)[rows].astype(np.float64),
            np.full(len(rows), phrase.penalty),
            present[rows].astype(np.float64),
            np.where(present[rows], positive_count, negative_count),
        )

    @classmethod
    def join(cls, parts: Sequence["Cases"]) -> Self:
        fields = zip(*(vars(part).values() for part in parts), strict=True)
        return cls(*map(np.concatenate, fields))

    def log_odds(self, weights: Doubles) -> Doubles:
        return np.asarray(self.signs @ weights - self.penalty)

    def loss(self, calibration: Calibration) -> float:
        """The summed log loss."""
        return _loss(self.log_odds(_weights(calibration)), self.shown, self.counts)


def fit(
    cases: Cases, prior: Calibration, trust: float = 0.0, start: Calibration | None = None
) -> Calibration:
    """Logistic regression by Newton's method.

    `trust`, from 0 to 1, is how much the prior's own answers count beside the labels.
    `start` is a nearby fit, which only saves time.
    """
    centre = _weights(prior)
    targets = (1 - trust) * cases.shown + trust * _sigmoid(cases.log_odds(centre))
    # The base stays free, since it has to follow every other weight.
    ridge = np.array([RIDGE / 1e4 if name == "base" else RIDGE for name in WEIGHT_NAMES])

    def objective(weights: Doubles) -> float:
        pull = float(ridge @ (weights - centre) ** 2) / 2
        return _loss(cases.log_odds(weights), targets, cases.counts) + pull

    weights = _weights(start or prior)
    cost = objective(weights)
    for _ in range(_MOST_STEPS):
        chances = _sigmoid(cases.log_odds(weights))
        slope = cases.signs.T @ (cases.counts * (chances - targets)) + ridge * (weights - centre)
        curvature = (cases.signs.T * (cases.counts * chances * (1 - chances))) @ cases.signs
        step = np.linalg.solve(curvature + np.diag(ridge), slope)
        while (lower := objective(weights - step)) > cost and abs(step).max() > _SETTLED:
            step /= 2
        weights, cost = weights - step, lower
        if abs(step).max() <= _SETTLED:
            break
    return Calibration(prior.model, dict(zip(WEIGHT_NAMES, weights.round(4).tolist(), strict=True)))


def _thinned(flags: Flags) -> NDArray[np.intp]:
    rows = np.flatnonzero(flags)
    return rows[:: len(rows) // MOST_ROWS + 1]


def _weights(calibration: Calibration) -> Doubles:
    return np.array([calibration.weights[name] for name in WEIGHT_NAMES])


def _sigmoid(log_odds: Doubles) -> Doubles:
    return 0.5 + 0.5 * np.tanh(log_odds / 2)


def _loss(log_odds: Doubles, targets: Doubles, counts: Doubles) -> float:
    return float(counts @ (np.logaddexp(0, log_odds) - targets * log_odds))
