"""Query by example: the nearest class mean, of embeddings and of concepts."""

import numpy as np

from streamd.core.odds import chance
from streamd.core.sample import Encoding, Encodings, Floats
from streamd.model.vocabulary import listing

WEIGHTS = {
    "starting odds for an example": -8.0,
    "likeness to the examples": 5.9,
    "concepts shared with the examples": 6.1,
}
"""A logistic fit. docs/teaching.md says on what."""

_ROWS_AT_ONCE = 256


class Profiles:
    """Pictures as unit vectors over the vocabulary: the roots of their concepts' shares."""

    def __init__(self, vectors: Floats) -> None:
        used = np.flatnonzero(vectors.any(axis=0))
        self._places = np.zeros(vectors.shape[1], np.intp)
        self._places[used] = 1 + np.arange(len(used))
        self._table = np.pad(vectors.T[used], ((1, 0), (0, 0)))

    def overlaps(self, encodings: Encodings) -> Floats:
        """Encodings by profiles: from 0, with no concept in common, to 1."""
        roots, places = _roots(encodings), self._places[encodings.concept_ids]
        found = np.empty((len(roots), self._table.shape[1]), np.float32)
        for start in range(0, len(roots), _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            found[rows] = np.einsum("ij,ijk->ik", roots[rows], self._table[places[rows]])
        return found


def concept_vectors(encodings: Encodings) -> Floats:
    vectors = np.zeros((len(encodings.embedding), len(listing().names)), np.float32)
    np.put_along_axis(vectors, encodings.concept_ids, _roots(encodings), axis=1)
    return vectors


def class_mean(vectors: Floats) -> Floats:
    """One row, of unit length; or of zeros, for no vectors."""
    total: Floats = vectors.sum(axis=0, keepdims=True)
    return _unit(total) if len(vectors) else total


class ExampleQuery:
    def __init__(self, key: str, examples: Encodings, spread: float = 1.0) -> None:
        self.key, self._spread = key, spread
        self.directions = class_mean(examples.embedding)
        self._profile = Profiles(class_mean(concept_vectors(examples)))

    def _features(self, cosines: Floats, encodings: Encodings) -> Floats:
        """Encodings by WEIGHTS."""
        return np.hstack(
            [
                np.ones_like(cosines),
                1 - (1 - cosines) / self._spread,
                self._profile.overlaps(encodings),
            ]
        )

    def probabilities(self, cosines: Floats, encodings: Encodings) -> Floats:
        return chance(
            self._features(cosines, encodings) @ np.array([*WEIGHTS.values()], np.float32)
        )

    def factors(self, encoding: Encoding) -> dict[str, float]:
        one = Encodings.stack([encoding])
        features = self._features(one.embedding @ self.directions.T, one)[0].tolist()
        return {
            name: WEIGHTS[name] * feature for name, feature in zip(WEIGHTS, features, strict=True)
        }


def _roots(encodings: Encodings) -> Floats:
    logits = encodings.concept_logits
    return _unit(np.exp((logits - logits[:, :1]) / 2))


def _unit(rows: Floats) -> Floats:
    return np.asarray(rows / np.linalg.norm(rows, axis=1, keepdims=True), np.float32)
