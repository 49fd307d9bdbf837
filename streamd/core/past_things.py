"""The things that were followed in the past, rebuilt from the scenes of their crops."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from streamd.core.census import KEPT_CROPS, SETTLED_SECONDS, Census, Sighting, only, pooled
from streamd.core.combination import Combination
from streamd.core.formula import Seen, sought
from streamd.core.regions import MOST_REGIONS
from streamd.core.sample import Floats
from streamd.core.scenes import Context, Scenes, Spans, lies_in
from streamd.core.things import Thing
from streamd.core.views import EVERYTHING

_FAINTEST = 0.01  # A crop that scores less does so without its backdrop too.
_RESTING_SECONDS = 2.0
_LONGEST_CROP_GAP = 12.0  # A thing that moves gets a new crop within this many seconds.


def figure_scores(
    query: Combination, scenes: Scenes, terms: Mapping[str, Floats]
) -> dict[str, Floats]:
    """`terms`, with each thing's crop scored by only the regions that lie on the thing."""
    figures, found = (
        scenes.spans.contexts["figure"],
        {key: each.copy() for key, each in terms.items()},
    )
    rows = np.flatnonzero((figures > 0) & (np.max(list(terms.values()), axis=0) >= _FAINTEST))
    if len(rows):
        crops = scenes.encodings.take(rows)
        kept = (figures[rows, np.newaxis] >> np.arange(MOST_REGIONS)) & 1 > 0
        alone = query.pictures(replace(crops, regions=only(crops.regions, kept))).terms
        for term, scores in alone.items():
            found[term][rows] = scores
    return found


class PastThings:
    """Scenes go by their rows in `spans`. History keeps no thing's box or path."""

    def __init__(self, query: Combination, spans: Spans, scores: Mapping[str, Floats]) -> None:
        """`scores` are the `figure_scores`."""
        self._sought, self._spans, self._scores = sought(query.formula), spans, scores
        self._probabilities: dict[tuple[int, Seen], float] = {}

    def thing(self, row: int, time: float) -> Thing:
        """As a sample would have reported it at that time."""
        then, since = Context(*self._spans.contexts[row].item()), time - self._spans.started[row]
        was_resting = then.still_for >= _RESTING_SECONDS
        still_for = then.still_for + since if was_resting else max(0, since - _LONGEST_CROP_GAP)
        age = then.age + since
        return Thing(then.thing, EVERYTHING, age, still_for, then.arrived, (), "", EVERYTHING)

    def census(self, rows: Sequence[int], things: Sequence[Thing]) -> Census:
        def likeliest(row: int) -> float:
            return max((self.probability(row, leaf) for leaf in self._sought), default=0.0)

        pairs = zip(rows, things, strict=True)
        return Census([Sighting(EVERYTHING, likeliest(row), thing) for row, thing in pairs])

    def probability(self, row: int, leaf: Seen) -> float:
        """That the thing is what the term names, from its crops up to this one."""
        if leaf.zone and not lies_in(self._spans.tracks[row], leaf.zone):
            return 0.0
        if (row, leaf) not in self._probabilities:
            own = self._crops_of(row)
            last = own[: own.index(row) + 1][-KEPT_CROPS:]
            settled = np.flatnonzero(self._spans.contexts["still_for"][last] >= SETTLED_SECONDS)
            last = last[settled.max(initial=0) :]
            self._probabilities[row, leaf] = pooled(self._scores[leaf.term][last])
        return self._probabilities[row, leaf]

    def best_crop(self, row: int) -> tuple[float, int]:
        """The score and the scene's id of the crop that shows this one's thing best."""
        own = self._crops_of(row)
        scores = np.max([self._scores[leaf.term][own] for leaf in self._sought], axis=0)
        return float(scores.max()), int(self._spans.ids[own[scores.argmax()]])

    def _crops_of(self, row: int) -> list[int]:
        return self._crops[self._spans.streams[row], int(self._spans.contexts["thing"][row])]

    @cached_property
    def _crops(self) -> Mapping[tuple[str, int], list[int]]:
        """By stream and thing, oldest first."""
        spans, found = self._spans, defaultdict(list)
        rows = np.flatnonzero(spans.contexts["figure"])
        rows = rows[np.argsort(spans.started[rows])]
        keys = zip(spans.streams[rows], spans.contexts["thing"][rows].tolist(), strict=True)
        for key, row in zip(keys, rows.tolist(), strict=True):
            found[key].append(row)
        return found
