"""The daemon's own sampling, memory, zapping and alert code, on the clock of recorded files."""

import itertools
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from streamd.core.alerting import Sensitivity, Watcher
from streamd.core.engine import Engine
from streamd.core.query import Query
from streamd.core.sample import TICK, Encoding, Sample
from streamd.errors import InvalidError
from streamd_workers.decoding import Pixels
from streamd_workers.demuxing import SourceError
from streamd_workers.ring import Packet, Track
from streamd_workers.sampling import Sampler, Sighting
from streamd_workers.sources import recorded

Encode = Callable[[Pixels], list[Encoding]]


@dataclass(frozen=True)
class Line:
    """One query at one tick. It uses nothing later than `t`."""

    t: float
    query: str
    scores: dict[str, float]
    showing: str | None
    firing: list[str]


@dataclass(frozen=True)
class Tick:
    t: float
    samples: list[Sample]
    ended: list[str]
    lines: list[Line]


class Audience:
    """A zap and a rule for each query, on one engine."""

    def __init__(
        self, engine: Engine, queries: Mapping[str, Query], sensitivity: Sensitivity = "normal"
    ) -> None:
        self._engine = engine
        self._queries = queries
        self._watchers = {text: Watcher(sensitivity) for text in queries}
        self._showing: dict[object, str | None] = {}
        self.hints: set[str] = set()
        for text, query in queries.items():
            engine.zap(("zap", text), query)
            engine.watch(("watch", text), query, self._watchers[text])

    def step(self, t: float, samples: list[Sample], ended: list[str]) -> list[Line]:
        outcomes = [*map(self._engine.remove, ended), self._engine.feed(samples)]
        self.hints = outcomes[-1].hints
        for outcome in outcomes:
            self._showing.update((key, choice.stream) for key, choice in outcome.switches)
        return [self._line(t, text) for text in self._queries]

    def _line(self, t: float, text: str) -> Line:
        scores = dict(sorted(self._engine.scores(("zap", text)).items()))
        firing = list(filter(self._watchers[text].is_firing, scores))
        return Line(t, text, scores, self._showing.get(("zap", text)), firing)


class _Recording:
    def __init__(self, path: Path, size: int, budget: float) -> None:
        self._path = path
        self._packets = recorded(path)
        self._next = self._read()
        if self._next is None:
            raise InvalidError(f"{path}: the file holds no pictures")
        self.sampler = Sampler(self._next[0], size, budget)
        self._last_shown = self._picture_length = 0.0

    def play_until(self, t: float) -> Iterator[Sighting]:
        while self._next and (packet := self._next[1]).time <= t:
            if packet.time > self._last_shown:
                self._picture_length = min(TICK, packet.time - self._last_shown)
                self._last_shown = packet.time
            if (look := self.sampler.push(packet)) and (sighting := self.sampler.look(look)):
                yield sighting
            self._next = self._read()

    def has_ended(self, t: float) -> bool:
        return self._next is None and t > self._last_shown + self._picture_length + 1e-6

    def _read(self) -> tuple[Track, Packet] | None:
        try:
            return next(self._packets, None)
        except SourceError as error:
            raise InvalidError(f"{self._path}: {error}") from None


def replay(
    files: Mapping[str, Path], audience: Audience, encode: Encode, size: int, budget: float
) -> Iterator[Tick]:
    """Every half second from 0 to the end of the longest file. `files` is by stream name."""
    playing = {name: _Recording(path, size, budget) for name, path in files.items()}
    for t in (TICK * count for count in itertools.count()):
        seen = [(name, each) for name, file in playing.items() for each in file.play_until(t)]
        ended = [name for name, file in playing.items() if file.has_ended(t)]
        for name in ended:
            del playing[name]
        if not playing:
            return
        seen = [(name, each) for name, each in seen if name in playing]
        changed = [each.pixels for _, each in seen if each.pixels is not None]
        encodings = iter(encode(np.stack(changed)) if changed else [])
        samples = [
            Sample(name, each.time, each.time, None if each.pixels is None else next(encodings))
            for name, each in seen
        ]
        lines = audience.step(t, samples, ended)
        for name in audience.hints:
            playing[name].sampler.planner.look_closer()
        yield Tick(t, samples, ended, lines)
