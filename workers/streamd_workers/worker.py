"""The worker: hold a fair share of the streams by lease, and keep a reader on each."""

import logging
import math
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from streamd.errors import UnavailableError
from streamd.model.pictures import PictureEncoder
from streamd.records.pipeline import Pipeline
from streamd.records.streams import Stream
from streamd.store.catalog import stored_pipeline
from streamd.store.connection import Client, RedisError, process_name
from streamd.store.holdings import Holdings
from streamd.store.mail import Mail
from streamd.store.wire import WorkerInfo
from streamd_workers.answering import Answerer
from streamd_workers.batching import Batcher
from streamd_workers.reading import Reader
from streamd_workers.workshop import Workshop

HEARTBEAT = 1.0
_SHORTEST_HEARTBEAT = 0.05
_CLOSING_SECONDS = 2.0
_BEHIND_SECONDS = 10.0
_MOST_DECODERS = 8

log = logging.getLogger(__name__)


class Worker:
    def __init__(
        self, client: Client, pipeline: Pipeline, encoder: PictureEncoder, cores: int
    ) -> None:
        self.name = process_name()
        self._client, self._encoder = client, encoder
        self._holdings = Holdings(client, self.name, pipeline)
        self._workshop = Workshop(
            pipeline,
            self._holdings,
            encoder.vocabulary,
            pipeline.concept_memory(len(encoder.vocabulary.names)),
            encoder.size,
            Batcher(encoder, cores),
            ThreadPoolExecutor(min(cores, _MOST_DECODERS), "decode"),
        )
        self._readers: dict[str, Reader] = {}
        self._wanted: dict[str, Stream] = {}
        self._revision: bytes | None = b"unread"
        self._dropped, self._dropped_at = 0.0, -math.inf
        self._wake = threading.Event()
        self._stop = threading.Event()

    def stop(self) -> None:
        self._stop.set()
        self._wake.set()

    def run(self) -> None:
        """Until stopped. Its streams are then handed back for other workers to take at once."""
        log.info(
            "Worker %s uses %s in %s", self.name, self._encoder.device, self._encoder.precision
        )
        mail = Mail(self._client, self.name)
        answerer = Answerer(mail, self._readers, self._workshop.decoders, self._wake)
        threading.Thread(target=answerer.run, args=[self._stop], name="answer", daemon=True).start()
        away = False
        try:
            while not self._stop.wait(_SHORTEST_HEARTBEAT):
                self._wake.clear()
                try:
                    self._beat()
                    away = False
                except RedisError as error:
                    if not away:
                        log.warning("Redis cannot be reached, and is tried again: %s", error)
                    away = True
                self._wake.wait(HEARTBEAT)
        finally:
            self._hand_back()

    def _beat(self) -> None:
        if failure := self._workshop.batcher.failure:
            raise UnavailableError(f"the model failed on {self._encoder.device}: {failure}")
        if stored_pipeline(self._client) not in (None, self._workshop.pipeline):
            raise UnavailableError(
                "the server's model or memory settings have changed: start again"
            )
        workers = self._holdings.announce(self._info())
        self._refresh()
        share = math.ceil(len(self._wanted) / max(1, len(workers)))
        for name in [name for name in self._readers if name not in self._wanted]:
            self._release(name)
        if any(worker.streams < share for worker in workers if worker.name != self.name):
            for name in list(self._readers)[share:]:
                self._release(name)
        all_taken = sum(worker.streams for worker in workers) == len(self._wanted)
        free = (
            [] if all_taken and len(self._readers) >= share else self._wanted.keys() - self._readers
        )
        held = self._holdings.hold(self._readers, sorted(free), share)
        for name in self._readers.keys() - held:
            self._readers.pop(name).stop()
        for name in held:
            self._read(self._wanted[name])

    def _refresh(self) -> None:
        if (revision := self._holdings.revision()) != self._revision:
            streams = self._holdings.streams()
            self._wanted = {name: stream for name, stream in streams.items() if not stream.paused}
            self._workshop.added_concepts = self._holdings.concepts()
            self._revision = revision

    def _read(self, stream: Stream) -> None:
        if reader := self._readers.get(stream.name):
            if reader.stream.url == stream.url and reader.is_alive:
                return
            reader.stop()
        self._readers[stream.name] = Reader(stream, self._workshop)

    def _release(self, name: str) -> None:
        self._readers.pop(name).stop()
        self._holdings.release(name)

    def _info(self) -> WorkerInfo:
        totals = self._workshop.meter.totals
        if totals["dropped"] > self._dropped:
            self._dropped, self._dropped_at = totals["dropped"], time.monotonic()
        return WorkerInfo(
            name=self.name,
            device=self._encoder.device,
            precision=self._encoder.precision,
            streams=len(self._readers),
            decoded=int(totals["decoded"]),
            gated=int(totals["gated"]),
            encoded=int(totals["encoded"]),
            dropped=int(totals["dropped"]),
            behind=time.monotonic() - self._dropped_at < _BEHIND_SECONDS,
            encodes_per_second=self._workshop.batcher.per_second,
        )

    def _hand_back(self) -> None:
        self._stop.set()
        readers = list(self._readers.values())
        for reader in readers:
            reader.stop()
        with suppress(RedisError):  # The leases then lapse by themselves.
            self._holdings.retire()
            for name in list(self._readers):
                self._release(name)
        deadline = time.monotonic() + _CLOSING_SECONDS
        for reader in readers:  # So that each camera is told, and frees its viewer's place.
            reader.join(deadline - time.monotonic())
