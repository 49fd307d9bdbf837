"""Answer servers: attention hints, stills, live video, and trials of a URL."""

import logging
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import suppress
from functools import partial

from streamd.records.streams import Source
from streamd.store.connection import RedisError
from streamd.store.mail import Mail, Message
from streamd_workers.answers.broadcasting import Broadcast
from streamd_workers.answers.encoding import MOST_REQUESTS, encode
from streamd_workers.answers.stills import jpeg, try_source
from streamd_workers.answers.witnessing import Witness
from streamd_workers.watching.crashes import blaming
from streamd_workers.watching.reading import Reader
from streamd_workers.watching.workshop import Workshop

MOST_TRIALS = 4
MOST_STILLS = 256
"""Requests that may be under way at once. Further ones are refused."""

_RETRY_SECONDS = 0.5

log = logging.getLogger(__name__)


class Answerer:
    def __init__(
        self, mail: Mail, readers: Mapping[str, Reader], workshop: Workshop, wake: threading.Event
    ) -> None:
        self._mail, self._readers, self._wake = mail, readers, wake
        self._workshop, self._decoders = workshop, workshop.decoders
        self._encodes = ThreadPoolExecutor(2, "example"), threading.Semaphore(MOST_REQUESTS)
        self._broadcasts: dict[str, Broadcast] = {}
        self._witness = Witness(readers, self._reply)
        # One thread, so that a wall of stills cannot crowd out the looks that raise alerts.
        self._stills = ThreadPoolExecutor(1, "still"), threading.Semaphore(MOST_STILLS)
        self._trials = ThreadPoolExecutor(MOST_TRIALS, "trial"), threading.Semaphore(MOST_TRIALS)
        self._stop = threading.Event()

    def run(self) -> None:
        while not self._stop.is_set():
            try:
                for request in self._mail.receive(self._stop):
                    self._handle(request)
            except RedisError:
                self._stop.wait(_RETRY_SECONDS)

    def stop(self, deadline: float) -> None:
        """Once the clips under way have been fetched, or at that time on the monotonic clock."""
        self._witness.finish(deadline)
        self._stop.set()

    def _handle(self, request: Message) -> None:
        match request["op"]:
            case "wake":
                self._wake.set()
            case "hint":
                for stream in request["streams"]:
                    if reader := self._readers.get(stream):
                        reader.attend(closer_look=True)
            case "still":
                self._later(
                    request,
                    *self._stills,
                    partial(blaming, request["stream"], self._still, request),
                )
            case "thumbnail":
                self._later(request, *self._stills, partial(self._thumbnail, request))
            case "try":
                self._later(request, *self._trials, lambda: try_source(Source(**request["source"])))
            case "encode":
                self._later(request, *self._encodes, partial(encode, self._workshop, request))
            case "picture" | "clip" | "clip-part":
                self._witness.handle(request)
            case "broadcast":
                self._broadcast(request)
            case "renew" if broadcast := self._broadcasts.get(request["id"]):
                broadcast.renew()
            case "end" if broadcast := self._broadcasts.pop(request["id"], None):
                broadcast.stop()

    def _reply(self, request: Message, answer: Message) -> bool:
        return self._mail.send(request["from"], answer | {"id": request["id"]})

    def _later(
        self,
        request: Message,
        pool: Executor,
        room: threading.Semaphore,
        work: Callable[[], Message],
    ) -> None:
        def answer() -> None:
            try:
                with suppress(RedisError):
                    self._reply(request, work())
            finally:
                room.release()

        if room.acquire(blocking=False):
            pool.submit(answer)
        else:
            self._reply(request, {"error": "the worker is busy: try again in a moment"})

    def _still(self, request: Message) -> Message:
        reader = self._readers.get(request["stream"])
        if reader and (sampler := reader.sampler) and (picture := sampler.last_picture()):
            return {"jpeg": jpeg(picture, request["width"])}
        return {"error": "the stream is not live"}

    def _thumbnail(self, request: Message) -> Message:
        reader = self._readers.get(request["stream"])
        if reader and (sampler := reader.sampler):
            return {"webp": sampler.thumbnails.webp(request["view"], request["at"])}
        return {"error": "the stream is not live"}

    def _broadcast(self, request: Message) -> None:
        self._broadcasts = {key: each for key, each in self._broadcasts.items() if each.is_alive}
        if reader := self._readers.get(request["stream"]):
            send = partial(self._reply, request)
            self._broadcasts[request["id"]] = Broadcast(
                reader, request["jpeg"], self._decoders, send
            )
        else:
            self._reply(request, {"error": "the stream is not live"})
