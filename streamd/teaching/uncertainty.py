"""Which pictures a rule should be asked about."""

from collections.abc import Mapping

import numpy as np

from streamd.core.combination import Combination
from streamd.core.formula import level
from streamd.core.odds import log_odds
from streamd.core.query import Query
from streamd.core.sample import Encoding, Encodings, Floats
from streamd.core.views import views_in
from streamd.model.taught_query import JudgedPicture, same_scene

SAME_PICTURE = 0.99
"""A picture with this cosine to one that was answered, or is being asked, adds nothing."""


def at_a_glance(query: Query, pictures: Encodings) -> Floats:
    """The chance that each shows the query, leaving aside its zones and its times."""
    combination = Combination.of(query)
    return level(combination.formula, JudgedPicture(combination.pictures(pictures).terms))


def likeliest(query: Query, views: Mapping[str, Encoding]) -> str:
    """Of one picture's views, that which shows the query best, in its zones if it names any."""
    zones = [leaf.zone for leaf in Combination.of(query).leaves if leaf.zone]
    names = [name for zone in zones for name in views_in(zone, views)] or list(views)
    return names[int(at_a_glance(query, Encodings.stack([views[each] for each in names])).argmax())]


def questions(query: Query, pool: Encodings, settled: Floats, most: int) -> list[tuple[int, float]]:
    """The rows that the query is least sure of and that are least like any asked before.

    Each comes with its score. `settled` holds the embeddings of those answered or skipped.
    """
    scores = at_a_glance(query, pool)
    sureness = np.abs(log_odds(scores))
    nearest = (pool.embedding @ settled.T).max(axis=1, initial=-1)
    chosen: list[tuple[int, float]] = []
    while len(chosen) < most and len(rows := np.flatnonzero(nearest < SAME_PICTURE)):
        row = int(rows[np.argmin(sureness[rows] / (1 - same_scene(nearest[rows])))])
        chosen.append((row, float(scores[row])))
        nearest = np.maximum(nearest, pool.embedding @ pool.embedding[row])
    return chosen
