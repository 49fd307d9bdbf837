"""Keep one stream's clock and concept memory, and write each sample to the store."""

import itertools
import math

from streamd.core.board import depth_for
from streamd.core.concepts import ConceptMemory
from streamd.core.sample import TICK, Encoding, Sample
from streamd.store.wire import Report
from streamd_workers.planning import LOOK_INTERVAL
from streamd_workers.workshop import Workshop

RECOUNTED = 8
"""How many concepts go with a result."""


class Rememberer:
    """Lasts for one connection, and carries on from the last, on whichever worker that was."""

    def __init__(self, stream: str, workshop: Workshop) -> None:
        self._stream = stream
        self._workshop = workshop
        self._before = workshop.holdings.recall(stream)
        state = self._before.concepts if self._before else None
        self._concepts = ConceptMemory(workshop.memory, workshop.pipeline.memory_n, state)
        self._encoding: Encoding | None = None
        self._added = workshop.added_concepts
        self._scores: dict[str, float] = {}
        self._time = self._before.time if self._before else -LOOK_INTERVAL
        self._offset = math.nan

    def remember(self, time: float, shown_at: float, encoding: Encoding | None) -> bool:
        """`time` is on the connection's timeline. False if the store refused the sample."""
        workshop = self._workshop
        if math.isnan(self._offset):
            away = shown_at - self._before.shown_at if self._before else LOOK_INTERVAL
            self._offset = self._time + max(away, TICK) - time
        time += self._offset
        self._encoding = encoding or self._encoding
        if self._encoding and (encoding or self._added is not workshop.added_concepts):
            self._added = workshop.added_concepts
            self._scores = workshop.vocabulary.concept_scores(self._encoding, self._added)
        self._concepts.add(self._scores, (time - self._time) / TICK)
        self._time = time
        strongest = itertools.islice(self._concepts.levels().items(), RECOUNTED)
        recount = {name: round(level, 4) for name, level in strongest}
        sample = Sample(self._stream, time, shown_at, encoding)
        return workshop.holdings.publish(
            Report(sample, recount, workshop.holdings.worker),
            self._concepts.state,
            depth_for(workshop.memory),
        )
