"""A query that is made of others."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from streamd.core.formula import Formula, More, Not, Seen, Then, leaves, level, sought, walk
from streamd.core.query import Query, probabilities, split_probabilities
from streamd.core.sample import Encoding, Encodings, Floats, Past


class Combination:
    """The engine combines its terms stream by stream, each on its own best view.

    As a plain query it judges one whole picture, and is 0 where that cannot tell.
    """

    def __init__(self, formula: Formula, terms: Mapping[str, Query], past: Past | None = None):
        self.formula = formula
        self.leaves = leaves(formula)
        self.denied = set(sought(Not(formula))) - set(sought(formula))
        self.terms = {leaf.term: terms[leaf.term] for leaf in self.leaves}
        self.timed = [
            node for node in walk(formula) if isinstance(node, Then | More) and node.seconds
        ]
        """The nodes that look back in time, parts first."""
        self.past = past
        """For those, what the streams showed before the pictures that the matrix still holds."""
        self.key = repr((formula, [query.key for query in self.terms.values()]))

    @classmethod
    def of(cls, query: Query) -> "Combination":
        if isinstance(query, Combination):
            return query
        return cls(Seen(query.key), {query.key: query})

    @property
    def directions(self) -> Floats:
        return np.concatenate([query.directions for query in self.terms.values()])

    def probabilities(self, cosines: Floats, encodings: Encodings) -> Floats:
        found = split_probabilities(list(self.terms.values()), cosines, encodings)
        return np.nan_to_num(
            level(self.formula, Pictures(dict(zip(self.terms, found, strict=True))))
        )

    def factors(self, encoding: Encoding) -> dict[str, float]:
        """None, since parts do not add up: each has a score of its own."""
        return {}

    def pictures(self, encodings: Encodings) -> "Pictures":
        found = probabilities(list(self.terms.values()), encodings)
        return Pictures(dict(zip(self.terms, found, strict=True)))


@dataclass(frozen=True)
class Pictures:
    """The term scores of single, whole pictures, which have no zone, past or neighbour."""

    terms: Mapping[str, Floats]

    def seen(self, leaf: Seen) -> Floats:
        return self.terms[leaf.term] * (UNKNOWN if leaf.zone else 1)

    def elsewhere(self, leaf: Seen, stream: str) -> Floats:
        return UNKNOWN

    def earlier(self, node: Then | More) -> Floats:
        return UNKNOWN


UNKNOWN = np.full(1, np.nan, np.float32)


def combine(formula: Formula, terms: Mapping[str, Query]) -> Query:
    """A lone term stays the query that it is."""
    if isinstance(formula, Seen) and formula.zone is None:
        return terms[formula.term]
    return Combination(formula, terms)
