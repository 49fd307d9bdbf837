"""The long-lived parts behind the API, and their start-up."""

import asyncio
import gc
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated

from fastapi import Depends
from fastapi.requests import HTTPConnection

from streamd.alerts.feed import AlertFeed
from streamd.alerts.standing_rules import StandingRules
from streamd.alerts.watches import Watches
from streamd.core.engine import Engine
from streamd.delivery.dispatcher import Dispatcher
from streamd.delivery.sender import DeliveryContext
from streamd.errors import UnavailableError
from streamd.evidence.collector import EvidenceCollector
from streamd.evidence.files import AlertFiles
from streamd.evidence.links import Links
from streamd.evidence.retention import Retention
from streamd.history.erasure import Eraser
from streamd.history.service import History
from streamd.maps.drawings import Drawings
from streamd.model.vocabulary import Vocabulary
from streamd.query.reader import QueryReader
from streamd.query.teaching_cache import TeachingCache
from streamd.records.streams import Stream
from streamd.scheduler.requery import Requerier
from streamd.scheduler.scheduler import Scheduler
from streamd.server.configured import Configured
from streamd.server.isolation import FaultIsolation
from streamd.server.metrics import Metrics
from streamd.server.receivers import Receivers
from streamd.server.video import Broadcasts
from streamd.settings import Settings
from streamd.store.alert_log import AlertLog
from streamd.store.alert_notes import AlertNotes
from streamd.store.catalog import Catalog
from streamd.store.connection import connect_async, process_name
from streamd.store.events import EventLog
from streamd.store.evidence import Evidence
from streamd.store.inbox import AsyncInbox
from streamd.store.outbox import Outbox
from streamd.store.receivers import Directory
from streamd.store.reports import Report
from streamd.store.retry import until_done
from streamd.store.rule_faults import RuleFaults
from streamd.store.silences import Silences
from streamd.store.teaching import TeachingStore
from streamd.store.worker_client import WorkerClient
from streamd.teaching.example_images import ExampleImages
from streamd.teaching.remote_encoder import RemoteEncoder

_LOADING_PATIENCE = 60.0


@dataclass(frozen=True)
class Setup:
    settings: Settings
    redis_url: str
    token: str
    media_dirs: Sequence[Path]
    streams: Sequence[Stream]
    """Those of the config."""
    vocabulary: Vocabulary


class Services:
    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        self.redis = connect_async(setup.redis_url)
        name = process_name()
        inbox = AsyncInbox(self.redis, name)
        dimensions = setup.vocabulary.embeddings.shape[1]
        self.engine = Engine(dimensions, setup.settings.pipeline.query_memory())
        self.catalog = Catalog(self.redis)
        self.alerts = AlertLog(self.redis, name)
        self.evidence = Evidence.of(setup.settings)
        self.alert_files = AlertFiles(self.evidence, setup.settings.model)
        self.alert_notes = AlertNotes(self.redis)
        self.links = Links(self.alert_notes, setup.settings)
        self.silences = Silences(self.redis)
        self.metrics = Metrics()
        self.scheduler = Scheduler(self.engine, self.catalog, EventLog(self.redis), inbox)
        self.scheduler.on_report = self._hear
        self.alert_feed = AlertFeed(self.alerts, self.metrics.count_alert)
        self.watches = Watches(self.scheduler)
        self.workers = WorkerClient(inbox)
        self.encoder = RemoteEncoder(self.workers, self.catalog)
        teaching = TeachingStore(self.redis, setup.settings.model)
        self.teaching_cache = TeachingCache(teaching, self.catalog, self.scheduler.teaching_changed)
        self.following = Requerier(self.teaching_cache, self.scheduler)
        self.example_images = ExampleImages(self.teaching_cache, self.evidence, self.encoder)
        self.broadcasts = Broadcasts(self.workers, self.scheduler)
        is_private = not setup.settings.redis
        eraser = Eraser(self.redis, is_private, self.evidence, self.alerts, self.alert_notes)
        self.history = History(setup.settings, dimensions, self.scheduler, self.workers, eraser)
        self.drawings = Drawings(setup.vocabulary.names)
        self.rule_faults = RuleFaults(self.redis)
        retention = Retention(self.evidence, self.alert_notes, setup.settings)
        self.collector = EvidenceCollector(
            self.workers, EventLog(self.redis), self.alert_files, self.alert_notes, retention
        )
        context = DeliveryContext(
            self.catalog,
            Directory(self.redis),
            Outbox(self.redis),
            self.links,
            self.alert_files.picture,
            self.engine.live,
        )
        self.receivers = Receivers(self.alerts, context)
        self.dispatcher = Dispatcher(self.alerts, context)
        self.loaded = asyncio.Event()
        self._history_faults = FaultIsolation("History")
        self._queries: QueryReader | None = None

    async def run(self) -> None:
        """Until cancelled. Streams are served while the text model is still loading."""
        configured = Configured(self.setup.settings, self.catalog, self.setup.redis_url)
        try:
            await until_done(self.links.load)
            await until_done(partial(configured.apply_receivers, self.receivers))
            await until_done(partial(configured.apply_descriptions, self.teaching_cache))
            await until_done(partial(configured.apply_streams, self.setup.streams))
            async with asyncio.TaskGroup() as tasks:
                for part in (self.scheduler, self.alert_feed, self.links, self.workers):
                    tasks.create_task(part.run())
                record = partial(self.history.recorder.run, self.loaded)
                tasks.create_task(self._history_faults.keep_running(record))
                self._queries = queries = await asyncio.to_thread(self._load_queries)
                queries.recollect = self.history.recollect
                await self.scheduler.in_step.wait()
                await until_done(partial(configured.apply_rules_and_concepts, queries))
                stores = self.alerts, self.silences, self.rule_faults
                rules = StandingRules(
                    self.scheduler, self.catalog, queries, *stores, self.collector
                )
                tasks.create_task(FaultIsolation("Evidence").keep_running(self.collector.run))
                tasks.create_task(rules.run())
                tasks.create_task(self.following.run(queries))
                tasks.create_task(FaultIsolation("Examples").keep_running(self.example_images.run))
                tasks.create_task(self.dispatcher.run())
                self.loaded.set()
        finally:
            await self.redis.aclose()

    async def queries(self) -> QueryReader:
        """Waits through start-up. Refuses while answers would be out of date."""
        if not self.loaded.is_set():
            try:
                await asyncio.wait_for(self.loaded.wait(), _LOADING_PATIENCE)
            except TimeoutError:
                raise UnavailableError("the model is still loading") from None
        if not self.scheduler.in_step.is_set():
            raise UnavailableError("Redis cannot be reached")
        assert self._queries
        return self._queries

    def _hear(self, report: Report) -> None:
        self.metrics.count_sample(report)
        with self._history_faults:
            self.history.recorder.hear(report)

    def _load_queries(self) -> QueryReader:
        gc.disable()  # Nothing that is imported is garbage.
        import torch  # These take seconds to import.

        from streamd.query.phrase_encoder import PhraseEncoder

        torch.set_num_threads(1)  # Beside busy workers, further threads only wait for each other.
        reader = PhraseEncoder(self.setup.settings.model, self.setup.settings.data_dir)
        gc.freeze()  # Else every full collection walks all those modules, while alerts wait.
        gc.enable()
        return QueryReader(reader, self.scheduler.streams, self.teaching_cache)


async def _services(connection: HTTPConnection) -> Services:
    services: Services = connection.app.state.services
    return services


Given = Annotated[Services, Depends(_services)]
