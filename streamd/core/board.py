"""Every stream's last few encodings in one matrix, and the standing queries' scores for them."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from streamd.core.combination import Combination
from streamd.core.formula import Seen
from streamd.core.memory import Memory
from streamd.core.query import Query, probabilities
from streamd.core.sample import (
    STRONGEST_CONCEPTS,
    TICK,
    Encoding,
    Encodings,
    Floats,
    Past,
    Sample,
)
from streamd.core.views import WHOLE_PICTURE, is_crop, zones_holding

CUT_COSINE = 0.7
"""Successive embeddings less alike than this show different scenes."""

CROP_ODDS = 0.5
"""What a crop's odds are multiplied by: small and blurred, a thing passes for many others."""

_FIRST_CAPACITY = 16


def depth_for(memory: Memory) -> int:
    """How many encodings a view needs kept, when they may come as often as every tick."""
    return max(4, math.ceil(1.5 * memory.m))


def rounds(samples: Iterable[Sample]) -> list[list[Sample]]:
    """Split samples so that no round holds a stream twice: an alert must see each of a burst."""
    found: defaultdict[int, list[Sample]] = defaultdict(list)
    seen: Counter[str] = Counter()
    for sample in samples:
        found[seen[sample.stream]].append(sample)
        seen[sample.stream] += 1
    return list(found.values())


@dataclass(frozen=True)
class Look:
    seconds_ago: float
    probability: float
    encoding: Encoding
    odds: float
    """What the query's own odds were multiplied by."""

    def factors(self, query: Query) -> dict[str, float]:
        found = query.factors(self.encoding)
        if found and self.odds != 1:
            found["it is seen only in a crop"] = math.log(self.odds)
        return found


class Board:
    """One row for each view of a stream, holding its last `depth` encodings, oldest first.

    A row's oldest encoding stands for all the time before it too, so a score is a function of
    the row alone: a query typed now scores just as one that has stood for a week.
    """

    def __init__(self, dimensions: int, depth: int, cut_cosine: float = CUT_COSINE) -> None:
        self._cut_cosine = cut_cosine
        self._rows: dict[str, dict[str, int]] = {}
        self._zones: dict[int, frozenset[str]] = {}
        """The zones that each row's view lies in."""
        self._cut: dict[str, bool] = {}
        self._free: list[int] = []
        self._used = 0
        self.queries: list[Query] = []
        shape = (_FIRST_CAPACITY, depth)
        self._embedding = np.zeros((*shape, dimensions), np.float32)
        self._log_partition = np.zeros(shape, np.float32)
        self._concept_ids = np.zeros((*shape, STRONGEST_CONCEPTS), np.int32)
        self._concept_logits = np.zeros((*shape, STRONGEST_CONCEPTS), np.float32)
        self._novelty = np.zeros(shape, np.float32)
        self._ticks = np.zeros(shape, np.float32)
        self._encoded_at = np.zeros(shape)
        self._time = np.zeros(_FIRST_CAPACITY)
        self._odds = np.ones(_FIRST_CAPACITY, np.float32)
        self._probability = np.zeros((*shape, 0), np.float32)

    def add(self, samples: Sequence[Sample]) -> list[Sample]:
        """Take samples of distinct streams, and return those that were news."""
        taken, encoded = list(filter(self._is_news, samples)), {}
        for sample in taken:
            for row, encoding in self._arrange(sample):
                self._place(row, sample.time, encoding)
                if encoding:
                    encoded[row] = encoding
            if sample.encodes:
                ticks = self._ticks[self._rows[sample.stream][WHOLE_PICTURE], -1]
                self._cut[sample.stream] = sample.encoding is not None and math.isinf(ticks)
        if encoded and self.queries:
            scored = probabilities(self.queries, Encodings.stack(list(encoded.values())))
            self._probability[list(encoded), -1] = scored.T
        return taken

    def follows_cut(self, sample: Sample) -> bool:
        """Whether the stream's whole picture began a new scene, and nothing has moved since."""
        return self._cut[sample.stream]

    def forget(self, stream: str) -> None:
        self._free.extend(self._rows.pop(stream, {}).values())
        self._cut.pop(stream, None)

    def add_query(self, query: Query) -> None:
        column = np.zeros((*self._ticks.shape, 1), np.float32)
        column[: self._used, :, 0] = self.score(query)
        self._probability = np.concatenate([self._probability, column], axis=2)
        self.queries.append(query)

    def remove_query(self, column: int) -> None:
        self._probability = np.delete(self._probability, column, axis=2)
        del self.queries[column]

    def score(self, query: Query) -> Floats:
        """The query's probability for every kept encoding: rows by depth."""
        size = self._used * self._ticks.shape[1]
        flat = [array[: self._used].reshape(size, *array.shape[2:]) for array in self._fields()]
        return probabilities([query], Encodings(*flat)).reshape(self._ticks[: self._used].shape)

    def standing(self, columns: int | slice = slice(None)) -> Floats:
        """Like `score`, for queries that were added. Several come as rows by queries by depth."""
        return np.moveaxis(self._probability[: self._used, :, columns], 1, -1)

    def recall(
        self, scored: Floats, streams: Sequence[str], *memories: Memory, zone: str | None = None
    ) -> list[Floats]:
        """For each memory, what it makes of `scored` on each stream's best view.

        With a zone, only the views in it count, and a stream that lacks it gets NaN.
        """
        views = [self._rows[stream] for stream in streams]
        rows = np.array([row for each in views for row in each.values()], np.intp)
        scored = scored[rows]
        ticks: Floats = self._ticks[rows]
        if len(rows) > len(streams):
            scored = self._weighed(scored, rows)
        if scored.ndim > ticks.ndim:
            ticks = ticks[:, np.newaxis]
        levels = [memory.recall(scored, ticks) for memory in memories]
        if zone:
            outside = [zone.casefold() not in self._zones[row] for row in rows.tolist()]
            for each_level in levels:
                each_level[outside] = np.nan
        if len(rows) == len(streams):
            return levels
        starts = np.cumsum([0, *map(len, views[:-1])])
        return [np.fmax.reduceat(each, starts, axis=0) for each in levels]

    def past(self, streams: Sequence[str]) -> Past:
        """The kept encodings of these streams' whole pictures."""
        rows = np.array([self._rows[stream][WHOLE_PICTURE] for stream in streams], np.intp)
        began = self._time[rows, np.newaxis] - self._encoded_at[rows]
        ended = np.pad(began[:, 1:], ((0, 0), (0, 1)))
        which, places = kept = np.nonzero(self._ticks[rows])
        encodings = Encodings(*(array[rows[which], places] for array in self._fields()))
        names = [streams[each] for each in which.tolist()]
        return Past(names, began[kept].tolist(), ended[kept].tolist(), encodings)

    def looks(self, query: Query, stream: str) -> list[Look]:
        """The kept encodings of the stream's likeliest view, newest first."""
        rows = list(self._rows[stream].values())
        if isinstance(query, Combination) and isinstance(leaf := query.formula, Seen):
            zone = (leaf.zone or "").casefold()
            if within := [row for row in rows if zone in self._zones[row]]:
                query, rows = query.terms[leaf.term], within
        scored = self._weighed(self.score(query), np.arange(self._used))
        row = max(rows, key=lambda each: scored[each, -1])
        kept = Encodings(*(array[row] for array in self._fields()))
        return [
            Look(
                float(self._time[row] - self._encoded_at[row, place]),
                float(scored[row, place]),
                kept.row(int(place)),
                float(self._odds[row]),
            )
            for place in np.flatnonzero(self._ticks[row])[::-1]
        ]

    def _weighed(self, scored: Floats, rows: NDArray[np.intp]) -> Floats:
        odds = self._odds[rows].reshape(-1, *[1] * (scored.ndim - 1))
        return np.asarray(odds * scored / (1 + (odds - 1) * scored), np.float32)

    def _is_news(self, sample: Sample) -> bool:
        if rows := self._rows.get(sample.stream):
            return bool(sample.time > self._time[rows[WHOLE_PICTURE]])
        return sample.encoding is not None

    def _arrange(self, sample: Sample) -> list[tuple[int, Encoding | None]]:
        """Give the stream a row for each view that counts now, and for no other."""
        rows, views = self._rows.setdefault(sample.stream, {}), sample.views
        if rows.keys() != views.keys():
            self._free += [rows.pop(name) for name in rows.keys() - views.keys()]
            for name, zones in zones_holding(views).items():
                if name not in rows and views[name]:
                    rows[name] = self._empty_row()
                    self._odds[rows[name]] = CROP_ODDS if is_crop(name) else 1
                if name in rows:
                    self._zones[rows[name]] = zones
        return [(row, views[name]) for name, row in rows.items()]

    def _place(self, row: int, time: float, encoding: Encoding | None) -> None:
        ticks = float(time - self._time[row]) / TICK
        self._time[row] = time
        if encoding is None:
            self._ticks[row, -1] += ticks
            return
        if encoding.embedding @ self._embedding[row, -1] < self._cut_cosine:
            ticks = math.inf
        values = (
            encoding.embedding,
            encoding.log_partition,
            encoding.concept_ids,
            encoding.concept_logits,
            encoding.novelty,
            ticks,
            time,
            0.0,
        )
        arrays: list[NDArray[Any]] = [*self._fields(), self._ticks, self._encoded_at]
        for array, value in zip([*arrays, self._probability], values, strict=True):
            array[row, :-1] = array[row, 1:]
            array[row, -1] = value
        if self._ticks[row, 0]:
            self._ticks[row, 0] = math.inf

    def _fields(self) -> tuple[NDArray[Any], ...]:
        concepts = self._concept_ids, self._concept_logits
        return self._embedding, self._log_partition, *concepts, self._novelty

    def _empty_row(self) -> int:
        row = self._free.pop() if self._free else self._new_row()
        self._ticks[row] = 0
        self._time[row] = -math.inf
        return row

    def _new_row(self) -> int:
        if self._used == len(self._time):
            for name, array in vars(self).items():
                if isinstance(array, np.ndarray):
                    grown = np.zeros((2 * len(array), *array.shape[1:]), array.dtype)
                    grown[: len(array)] = array
                    setattr(self, name, grown)
        self._used += 1
        return self._used - 1
