"""Answer servers: attention hints, stills, live video, and trials of a URL."""

import logging
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import suppress
from functools import partial

from streamd.records.streams import Source
from streamd.store.connection import RedisError
from streamd.store.inbox import Inbox, Message
from streamd_workers.requests.broadcast import Broadcast
from streamd_workers.requests.clip_capture import ClipCapture
from streamd_workers.requests.images import MOST_REQUESTS, encode
from streamd_workers.requests.stills import jpeg, try_source
from streamd_workers.streams.context import WorkerContext
from streamd_workers.streams.crashes import blaming
from streamd_workers.streams.reader import Reader

MOST_TRIALS = 4
MOST_STILLS = 256
"""Requests that may be under way at once. Further ones are refused."""

_RETRY_SECONDS = 0.5

log = logging.getLogger(__name__)


class RequestHandler:
    def __init__(
        self,
        inbox: Inbox,
        readers: Mapping[str, Reader],
        context: WorkerContext,
        wake: threading.Event,
    ) -> None:
        self._inbox, self._readers, self._wake = inbox, readers, wake
        self._context, self._decoders = context, context.decoders
        self._encodes = ThreadPoolExecutor(2, "example"), threading.Semaphore(MOST_REQUESTS)
        self._broadcasts: dict[str, Broadcast] = {}
        self._capture = ClipCapture(readers, self._reply)
        # One thread, so that a wall of stills cannot crowd out the looks that raise alerts.
        self._stills = ThreadPoolExecutor(1, "still"), threading.Semaphore(MOST_STILLS)
        self._trials = ThreadPoolExecutor(MOST_TRIALS, "trial"), threading.Semaphore(MOST_TRIALS)
        self._stop = threading.Event()

    def run(self) -> None:
        while not self._stop.is_set():
            try:
                for request in self._inbox.receive(self._stop):
                    self._handle(request)
            except RedisError:
                self._stop.wait(_RETRY_SECONDS)

    def stop(self, deadline: float) -> None:
        """Once the clips under way have been fetched, or at that time on the monotonic clock."""
        self._capture.finish(deadline)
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
                self._later(request, *self._encodes, partial(encode, self._context, request))
            case "picture" | "clip" | "clip-part":
                self._capture.handle(request)
            case "broadcast":
                self._broadcast(request)
            case "renew" if broadcast := self._broadcasts.get(request["id"]):
                broadcast.renew()
            case "end" if broadcast := self._broadcasts.pop(request["id"], None):
                broadcast.stop()

    def _reply(self, request: Message, answer: Message) -> bool:
        return self._inbox.send(request["from"], answer | {"id": request["id"]})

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
