"""Judge single pictures as a person would, who cannot see a query's zones or its past in them."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from streamd.core.combination import Combination
from streamd.core.formula import More, Seen, Then, Things, level
from streamd.core.query import Query
from streamd.core.sample import Encoding, Encodings, Floats
from streamd.core.views import views_in


@dataclass(frozen=True)
class JudgedPicture:
    """The term scores of a picture that a person judges: what it cannot show is granted."""

    terms: Mapping[str, Floats]

    def seen(self, leaf: Seen) -> Floats:
        return self.terms[leaf.term]

    def elsewhere(self, leaf: Seen, stream: str) -> Floats:
        return np.full(1, 0.5, np.float32)

    def things(self, node: Things) -> Floats:
        return self.seen(node.part)

    def earlier(self, node: Then | More) -> Floats:
        return np.full(1, 1.0 if isinstance(node, Then) else 0.5, np.float32)


def at_a_glance(query: Query, pictures: Encodings) -> Floats:
    """The chance that each shows the query, leaving aside its zones and its times."""
    combination = Combination.of(query)
    return level(combination.formula, JudgedPicture(combination.pictures(pictures).terms))


def likeliest(query: Query, views: Mapping[str, Encoding]) -> str:
    """Of one picture's views, that which shows the query best, in its zones if it names any."""
    zones = [leaf.zone for leaf in Combination.of(query).leaves if leaf.zone]
    names = [name for zone in zones for name in views_in(zone, views)] or list(views)
    return names[int(at_a_glance(query, Encodings.stack([views[each] for each in names])).argmax())]
