"""The one thing that ranking, zapping and alerts know about a query."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from streamd.core.sample import Encoding, Encodings, Floats


class Query(Protocol):
    """Anything that turns encodings into probabilities."""

    @property
    def key(self) -> str:
        """Equal for queries that always score alike, so that they can share the work."""

    @property
    def directions(self) -> Floats:
        """The embeddings, one a row, whose cosines to a picture this query needs."""

    def probabilities(self, cosines: Floats, encodings: Encodings) -> Floats:
        """The chance that each encoding shows this. `cosines` is encodings by directions."""

    def factors(self, encoding: Encoding) -> dict[str, float]:
        """The named terms that add up to the log-odds of one encoding, for people to read."""


def probabilities(queries: Sequence[Query], encodings: Encodings) -> Floats:
    """Score every encoding for every query, in one matrix product. Queries by encodings."""
    cosines = encodings.embedding @ np.concatenate([query.directions for query in queries]).T
    return split_probabilities(queries, cosines, encodings)


def split_probabilities(queries: Sequence[Query], cosines: Floats, encodings: Encodings) -> Floats:
    """`cosines` has a column for each of the queries' directions, in order."""
    result = np.empty((len(queries), len(cosines)), np.float32)
    start = 0
    for row, query in enumerate(queries):
        end = start + len(query.directions)
        result[row] = query.probabilities(cosines[:, start:end], encodings)
        start = end
    return result
