"""Keep the engine in step with the store, and tell listeners and workers what it decides."""

import asyncio
import logging
import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace

from streamd.core.alerting import Detector, Transition
from streamd.core.engine import Engine, Outcome
from streamd.core.query import Query
from streamd.core.scope import Scope
from streamd.errors import UnavailableError
from streamd.records.requests import Hint
from streamd.records.streams import Stream
from streamd.scheduler.listeners import Alerter, Follower
from streamd.store.catalog import Catalog
from streamd.store.connection import RedisError, explain
from streamd.store.events import Change, EventLog, FellBehindError
from streamd.store.inbox import AsyncInbox
from streamd.store.reports import Report
from streamd.store.retry import forever

LONGEST_SILENCE = 60.0
"""Seconds with no sample after which a stream leaves the ranking, whatever its worker says."""

_GATHER_SECONDS = 0.03  # Samples that arrive this close together share one matrix product.
_ROLL_CALL_SECONDS = 1.0
_STREAMS_AT_ONCE = 500

log = logging.getLogger(__name__)


class Scheduler:
    def __init__(self, engine: Engine, catalog: Catalog, feed: EventLog, inbox: AsyncInbox) -> None:
        self.engine = engine
        self.reports: dict[str, Report] = {}
        """The latest from each stream."""
        self.in_step = asyncio.Event()
        self.rules_changed = asyncio.Event()
        self.teaching_changed = asyncio.Event()
        self.on_report: Callable[[Report], None] = lambda report: None
        self._catalog, self._feed, self._inbox = catalog, feed, inbox
        self.streams: set[str] = set()
        self.recorded: set[str] = set()
        """The streams that keep a history."""
        self._heard_at: dict[str, float] = {}

    async def run(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(forever(self._follow))
            tasks.create_task(forever(self._roll_call))

    def zap(self, follower: Follower, query: Query, scope: Scope) -> None:
        self._tell(self.engine.zap(follower, query, scope))

    def watch(self, alerter: Alerter, query: Query, detector: Detector, scope: Scope) -> None:
        for stream in alerter.open:
            detector.resume(stream)
        self._tell(self.engine.watch(alerter, query, detector, scope))

    def requery(self, listener: Follower | Alerter, query: Query) -> None:
        self._tell(self.engine.requery(listener, query))

    def cancel(self, listener: Follower | Alerter) -> None:
        self.engine.cancel(listener)

    def drop(self, stream: str) -> None:
        """Take it out of the ranking, until its next sample."""
        self._tell(self.engine.drop(stream))

    def covers(self, scope: Scope, stream: str) -> bool:
        return stream in self.streams and scope.covers(stream, self.engine.tags[stream])

    def worker_of(self, stream: str) -> str:
        if stream not in self.engine.live:
            raise UnavailableError("the stream is not live")
        return self.reports[stream].worker

    async def _follow(self) -> None:
        try:
            await self._load()
            while True:
                await self._apply(await self._feed.read())
                await asyncio.sleep(_GATHER_SECONDS)
        except FellBehindError:
            log.warning("The scheduler fell behind the workers, and skips to the present")
        except RedisError as error:
            if self.in_step.is_set():
                log.warning("The scheduler waits: %s", explain(error))
            self.in_step.clear()
            raise

    async def _load(self) -> None:
        """Samples that are both loaded here and read later count once: the matrix sees to that."""
        await self._feed.skip_to_end()
        streams = await self._catalog.streams.all()
        statuses = await self._catalog.statuses(streams)
        for name in self.streams - {stream.name for stream in streams}:
            self._remove(name)
        for stream in streams:
            self._register(stream)
        live = {
            stream.name
            for stream, status in zip(streams, statuses, strict=True)
            if status.state == "live"
        }
        for start in range(0, len(streams), _STREAMS_AT_ONCE):
            names = [stream.name for stream in streams[start : start + _STREAMS_AT_ONCE]]
            self._take(await self._feed.recent(names))
            for name in set(names) - live:
                self.drop(name)
        self.teaching_changed.set()
        self.rules_changed.set()
        self.in_step.set()

    async def _apply(self, events: Iterable[Report | Change]) -> None:
        reports: list[Report] = []
        hints: set[str] = set()
        for event in events:
            if isinstance(event, Report):
                reports.append(event)
                self.on_report(event)
            else:
                hints |= self._take(reports)
                reports = []
                await self._change(event)
        await self._hint(hints | self._take(reports))

    def _take(self, reports: list[Report]) -> set[str]:
        if not reports:
            return set()
        self.reports.update((report.sample.stream, report) for report in reports)
        self._heard_at.update((report.sample.stream, time.monotonic()) for report in reports)
        outcome = self.engine.feed(report.sample for report in reports)
        self._tell(outcome)
        return outcome.hints

    async def _change(self, change: Change) -> None:
        match change.kind:
            case "down":
                self.drop(change.name)
            case "stream" if stream := await self._catalog.streams.find(change.name):
                self._register(stream)
            case "no-stream":
                self._remove(change.name)
            case "rule" | "no-rule" | "concept":
                self.teaching_changed.set()
                self.rules_changed.set()

    def _register(self, stream: Stream) -> None:
        self.streams.add(stream.name)
        (self.recorded.add if stream.history else self.recorded.discard)(stream.name)
        self._tell(self.engine.set_tags(stream.name, frozenset(stream.tags)))

    def _remove(self, stream: str) -> None:
        self.streams.discard(stream)
        self.recorded.discard(stream)
        self.reports.pop(stream, None)
        self._heard_at.pop(stream, None)
        self._tell(self.engine.remove(stream))

    async def _hint(self, streams: set[str]) -> None:
        by_worker = defaultdict(list)
        for stream in streams & self.reports.keys():
            by_worker[self.reports[stream].worker].append(stream)
        for worker, names in by_worker.items():
            await self._inbox.send(worker, Hint(streams=names))

    async def _roll_call(self) -> None:
        """A worker that was killed, or is stuck, says no goodbye."""
        await asyncio.sleep(_ROLL_CALL_SECONDS)
        heard = [self.reports[stream] for stream in self.engine.live]
        workers = await self._catalog.workers()
        oldest = time.monotonic() - LONGEST_SILENCE
        for report in heard:
            stream = report.sample.stream
            if self.reports.get(stream) is report and (
                report.worker not in workers or self._heard_at[stream] < oldest
            ):
                self.drop(stream)

    def _tell(self, outcome: Outcome) -> None:
        for follower, choice in outcome.switches:
            assert isinstance(follower, Follower)
            follower.hear(choice)
        for alerter, transition in outcome.transitions:
            assert isinstance(alerter, Alerter)
            alerter.hear(self._with_reason(transition))

    def _with_reason(self, transition: Transition) -> Transition:
        report = self.reports.get(transition.stream)
        if transition.state == "firing" and report and report.new_concepts:
            return replace(transition, reason=f"new here: {', '.join(report.new_concepts)}")
        return transition
