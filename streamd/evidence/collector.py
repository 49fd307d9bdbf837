"""Fetch each new alert's picture, encoding and clip from its stream's worker, and store them."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from weakref import WeakValueDictionary

from streamd.core.alerting import Event, Look
from streamd.core.best_view import clarity, crop_of, event_views, likeliest, own_views, watched
from streamd.core.query import Query
from streamd.core.sample import Encoding, Sample
from streamd.core.scenes import Period
from streamd.errors import UnavailableError
from streamd.evidence.files import AlertEncodings, AlertFiles
from streamd.evidence.retention import Retention
from streamd.records.alerts import Alert, time_of
from streamd.records.requests import GetAlertPicture, GetClipPart, HoldClip
from streamd.store.alert_notes import AlertNotes
from streamd.store.connection import RedisError
from streamd.store.events import EventLog
from streamd.store.worker_client import WorkerClient

BEFORE, AFTER = 5.0, 10.0
"""Seconds of clip on either side of the moment at which the thing appeared."""

MOST_UNDER_WAY = 2_000
"""Alerts whose files are being fetched. Further ones get none."""

_REPLY_SECONDS = 20.0
_ASK_AGAIN_SECONDS = 0.5
_FINISHING_SECONDS = 3.0
_AT_ONCE = 3
_FAULTS = (UnavailableError, RedisError, OSError)

log = logging.getLogger(__name__)


def may_show(alert_id: str, period: Period) -> bool:
    """Whether its clip can reach into that time."""
    return period.since - (BEFORE + AFTER) <= time_of(alert_id) <= period.until + BEFORE + AFTER


@dataclass
class _Case:
    """One alert whose files are being fetched."""

    alert: Alert
    worker: str
    query: Query | None
    event: Event
    looks: dict[float, Look] = field(default_factory=dict)
    """By time: the event's, from before the alert fired until its clip ends."""
    pictured: AlertEncodings = field(default_factory=AlertEncodings)
    """Of the picture that is stored."""
    files: set[str] = field(default_factory=set)
    is_noted: bool = False
    cut_short: asyncio.Event = field(default_factory=asyncio.Event)
    """Its worker or this server is stopping, so the clip ends here."""

    def clearest(self) -> Look:
        """Of the event's looks so far, the one that shows the thing best."""
        self.looks |= {each.sample.time: each for each in self.event.looks}
        if len(looks := list(self.looks.values())) == 1:
            return looks[0]
        query = None if self.alert.kind == "absent" else self.query
        return max(looks, key=partial(clarity, query, thing=self.alert.thing))


class _Line:
    """Bounds the bytes on their way through Redis. A worker that is stuck holds only one place."""

    def __init__(self) -> None:
        self._places = asyncio.Semaphore(_AT_ONCE)
        self._workers: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    @asynccontextmanager
    async def turn(self, worker: str) -> AsyncIterator[None]:
        lock = self._workers.setdefault(worker, asyncio.Lock())
        async with lock, self._places:
            yield


class EvidenceCollector:
    def __init__(
        self,
        workers: WorkerClient,
        feed: EventLog,
        files: AlertFiles,
        notes: AlertNotes,
        retention: Retention,
    ) -> None:
        self._workers, self._feed = workers, feed
        self._files, self._notes, self._retention = files, notes, retention
        self._under_way: dict[asyncio.Task[None], _Case] = {}
        self._holds, self._pictures, self._clips = _Line(), _Line(), _Line()

    async def run(self) -> None:
        try:
            await self._retention.run()
        finally:
            for task in self._under_way:
                task.cancel()

    async def finish(self) -> None:
        """The server is about to stop: store as much of each clip as there is."""
        for case in self._under_way.values():
            case.cut_short.set()
        if self._under_way:
            await asyncio.wait(self._under_way, timeout=_FINISHING_SECONDS)

    def keep(self, alert: Alert, worker: str, event: Event, query: Query | None) -> None:
        """Returns at once. `query` is what the picture should show, or fail to."""
        if len(self._under_way) >= MOST_UNDER_WAY:
            log.warning("Too many alerts at once: %s gets no picture or clip", alert.id)
        elif newest := event.newest:
            looks = event.looks or [Look(newest, alert.score)]
            case = _Case(alert, worker, query, event, {each.sample.time: each for each in looks})
            task = asyncio.create_task(self._collect(case, newest))
            self._under_way[task] = case
            task.add_done_callback(self._under_way.pop)

    async def _collect(self, case: _Case, newest: Sample) -> None:
        await self._keep(case, newest)
        if not case.files:
            with suppress(RedisError):
                await self._notes.forget_files(case.alert.id)

    async def _keep(self, case: _Case, newest: Sample) -> None:
        first = case.clearest().sample
        # An alert that had to wait is filmed around its firing: its start has left the ring.
        waited = min(newest.time - (case.event.first_seen or newest).time, BEFORE)
        request = HoldClip(
            alert=case.alert.id,
            stream=newest.stream,
            at=newest.shown_at - waited,
            before=BEFORE,
            after=AFTER,
            picture_at=first.shown_at,
        )
        with self._workers.conversation(lambda _: case.cut_short.set()) as conversation:
            try:
                await self._notes.expect_files(case.alert.id)
                async with self._holds.turn(case.worker):
                    await self._workers.send(case.worker, request, conversation)
            except _FAULTS as error:
                log.warning("The alert %s gets no picture or clip: %s", case.alert.id, error)
                return
            await asyncio.gather(self._picture(case, first), _filming(case, AFTER - waited))
        if (best := (await asyncio.to_thread(case.clearest)).sample) is not first:
            await self._picture(case, best)
        elif len(case.looks) > 1:
            with suppress(*_FAULTS):
                await self._encodings(case)
        await self._clip(case)

    async def _picture(self, case: _Case, sample: Sample) -> None:
        try:
            async with self._holds.turn(case.worker):
                views = await self._feed.views(sample.stream, sample.time) or sample.in_force({})
            async with self._pictures.turn(case.worker):
                request = GetAlertPicture(
                    alert=case.alert.id,
                    stream=sample.stream,
                    at=sample.shown_at,
                    or_latest="picture" not in case.files,
                )
                if jpeg := (await self._workers.ask(case.worker, request, _REPLY_SECONDS)).data:
                    await self._store(case, "picture", jpeg)
                    case.pictured = _pictured(case, sample, views)
            await self._encodings(case)
        except _FAULTS as error:
            if "picture" not in case.files:
                log.warning("The alert %s gets no picture: %s", case.alert.id, error)

    async def _encodings(self, case: _Case) -> None:
        """Those of the picture, and some of the rest of the event, for an answer to learn from."""
        if (query := case.query) and case.pictured.views:
            looks = (own_views(each, case.alert.thing) for each in case.looks.values())
            event = event_views(query, (a for each in looks for a in watched(query, each).values()))
            await self._store(
                case, "encoding", self._files.pack(replace(case.pictured, event=event))
            )

    async def _clip(self, case: _Case) -> None:
        try:
            while not await self._fetch_clip(case):
                await asyncio.sleep(_ASK_AGAIN_SECONDS)
        except _FAULTS as error:
            log.warning("The alert %s gets no clip: %s", case.alert.id, error)

    async def _fetch_clip(self, case: _Case) -> bool:
        """False while the worker is waiting for its end."""
        async with self._clips.turn(case.worker):
            data = bytearray()
            while True:
                now = case.cut_short.is_set()
                request = GetClipPart(alert=case.alert.id, offset=len(data), now=now)
                part = await self._workers.ask(case.worker, request, _REPLY_SECONDS)
                if part.size is None:
                    return False
                data += part.data
                if len(data) >= part.size:
                    await self._store(case, "clip", bytes(data))
                    return True

    async def _store(self, case: _Case, name: str, data: bytes) -> None:
        await self._files.write(case.alert.id, name, data)
        self._retention.count(len(data))
        case.files.add(name)
        is_kept = await self._notes.set_files(case.alert.id, case.files, again=case.is_noted)
        if not is_kept or await self._forget_if_asked(case.alert):
            await self._files.remove(case.alert.id)
            raise UnavailableError("its files were deleted meanwhile")
        case.is_noted = True

    async def _forget_if_asked(self, alert: Alert) -> bool:
        """A `forget` may have come after the alert, when it had no file to delete yet."""
        return any(
            may_show(alert.id, each) and each.is_on(alert.stream)
            for each in await self._notes.forgotten_since(alert.id)
        ) and await self._notes.forget_files(alert.id)


def _pictured(case: _Case, sample: Sample, views: dict[str, Encoding]) -> AlertEncodings:
    if not (case.query and views):
        return AlertEncodings()
    crop = crop_of(case.alert.thing, sample)
    return AlertEncodings(views, crop if crop and crop in views else likeliest(case.query, views))


async def _filming(case: _Case, seconds: float) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await case.cut_short.wait()
