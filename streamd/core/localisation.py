"""Where in a picture a thing is, from the regions of its views."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Protocol, runtime_checkable

import numpy as np

from streamd.core.alerting import GONE
from streamd.core.odds import chance, log_odds
from streamd.core.query import Query, probabilities
from streamd.core.regions import box_within
from streamd.core.sample import Encoding, Encodings, Floats
from streamd.core.views import Box, box_of

_AS_CLEAR = 1.5  # Log-odds by which a region may trail the best, and be more of the same thing.


@runtime_checkable
class Regional(Protocol):
    def log_odds(self, cosines: Floats, encodings: Encodings) -> Floats:
        """Encodings by regions."""


@dataclass(frozen=True)
class Location:
    box: Box | None
    """None if nothing shows it."""
    score: float
    scores: Mapping[Box, float]
    """Of every region of the view that shows it best."""


def locate(query: Query, views: Mapping[str, Encoding]) -> Location:
    """The best region of the best view, with those beside it that show the thing as clearly."""
    scores = probabilities([query], Encodings.stack(list(views.values())))[0]
    name, score = list(views)[int(scores.argmax())], float(scores.max())
    encoding, view = views[name], box_of(name)
    # An example, for one, goes by the whole view.
    if not len(encoding.regions) or np.ptp(odds := _by_region(query, encoding)) < 1e-3:
        return Location(view if score >= GONE else None, score, {view: score})
    boxes = [box_within(each, view) for each in encoding.regions]
    best = boxes[int(odds.argmax())]
    clear = [box for box, each in zip(boxes, odds, strict=True) if each >= odds.max() - _AS_CLEAR]
    box = Box.around([each for each in clear if each.touches(best)]) if score >= GONE else None
    return Location(box, score, dict(zip(boxes, chance(odds).tolist(), strict=True)))


def _by_region(query: Query, encoding: Encoding) -> Floats:
    if isinstance(query, Regional):
        one = Encodings.stack([encoding])
        return query.log_odds(one.embedding @ query.directions.T, one)[0, : len(encoding.regions)]
    alone = [replace(encoding, regions=each) for each in encoding.regions.reshape(-1, 1)]
    return log_odds(probabilities([query], Encodings.stack(alone))[0])
