"""Find where in a picture a thing is, by looking at ever smaller parts of it."""

import math
from collections.abc import Mapping

import numpy as np

from streamd.core.alerting import GONE
from streamd.core.formula import And, Formula, More, Not, Or, Seen, Then
from streamd.core.views import Box
from streamd.core.zapping import MATCH

STEPS = 4
"""The last step's tiles have about a seventh of the first box's shorter side."""

_SHRINK = 0.62
_STRIDE = 0.67  # Of a tile, so that a thing on the edge of one is well inside the next.
_MOST_IN_A_ROW = 6
_AS_CLEAR = 1.5  # Log-odds that a smaller tile may lose, and still be the better answer.


def sought(formula: Formula, denied: bool = False) -> list[Seen]:
    """The parts that a query wants in view. What it wants absent is nowhere."""
    match formula:
        case Seen():
            return [] if denied else [formula]
        case Not(part):
            return sought(part, not denied)
        case And(parts) | Or(parts):
            return list(dict.fromkeys(leaf for each in parts for leaf in sought(each, denied)))
        case Then(_, part) | More(part):
            return sought(part, denied)


def tiles(box: Box, size: tuple[int, int]) -> list[Box]:
    """Overlapping parts that cover a box in a picture of this size. Most are square."""
    lengths = box.width * size[0], box.height * size[1]
    middles, sides = [], []
    for start, length, full in zip(box, lengths, size, strict=False):
        side = max(_SHRINK * min(lengths), length / (1 + _STRIDE * (_MOST_IN_A_ROW - 1)))
        count = math.ceil(round((length - side) / (_STRIDE * side), 6)) + 1
        middles.append(start + np.linspace(side / 2, length - side / 2, count) / full)
        sides.append(side / full)
    return [
        Box(x, y, x, y).resized(sides[0], sides[1], box) for y in middles[1] for x in middles[0]
    ]


def is_past_it(scores: Mapping[Box, float], tile: Box) -> bool:
    """Whether a larger part showed the thing, and this one has cut too much of it away."""
    return max(scores.values()) >= MATCH and tile not in _clearest(scores)


def place(scores: Mapping[Box, float]) -> Box | None:
    """The smallest part that shows it about as clearly as any does. None if none shows it."""
    if max(scores.values()) < GONE:
        return None
    return min(_clearest(scores), key=lambda box: (round(box.area, 3), -scores[box]))


def _clearest(scores: Mapping[Box, float]) -> list[Box]:
    best = max(scores.values())
    odds = best / max(1 - best, 1e-2) * math.exp(-_AS_CLEAR)
    return [box for box, score in scores.items() if score >= odds / (1 + odds)]
