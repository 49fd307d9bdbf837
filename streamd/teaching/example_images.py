"""The pictures of examples and answers, which are kept so that another model can see them too."""

import asyncio
import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import TypeVar

from streamd.core.sample import Encoding
from streamd.errors import BusyError, UnavailableError
from streamd.images import as_jpeg
from streamd.query.teaching_cache import TeachingCache
from streamd.records.teaching import Answer, Example
from streamd.store.evidence import Evidence
from streamd.store.retry import forever
from streamd.teaching.remote_encoder import RemoteEncoder

FOLDER = "examples"

MOST_WAITING = 32
"""Pictures that may wait to be decoded."""

_ROUND_SECONDS = 3.0
_ENCODED_AT_ONCE = 64

Result = TypeVar("Result")

log = logging.getLogger(__name__)


class ExampleImages:
    def __init__(
        self, teaching_cache: TeachingCache, evidence: Evidence, encoder: RemoteEncoder
    ) -> None:
        self._teaching_cache, self._evidence, self._encoder = teaching_cache, evidence, encoder
        # One at a time, since a large photograph takes hundreds of megabytes.
        self._decoder = ThreadPoolExecutor(1, "picture"), asyncio.Semaphore(MOST_WAITING)
        self._files = ThreadPoolExecutor(2, "examples")
        self._lost: set[str] = set()

    async def run(self) -> None:
        await forever(self._encode_again)

    async def shrink(self, data: bytes) -> bytes:
        thread, room = self._decoder
        if room.locked():
            raise BusyError(f"{MOST_WAITING} pictures are waiting already: try again shortly")
        async with room:
            return await asyncio.wrap_future(thread.submit(as_jpeg, data))

    async def add(self, record: Example, picture: bytes, encoding: Encoding) -> None:
        """The record comes last, so that it is never without the rest."""
        store = self._teaching_cache.store
        await self._file(lambda: self._evidence.write(_path(record.id), picture))
        await store.put_encodings({record.id: encoding})
        if isinstance(record, Answer):
            await store.answers.put(record.id, record)
        else:
            await store.examples.put(record.id, record)
        await self._teaching_cache.latest()

    async def remove(self, *records: Example) -> None:
        """All are examples, or all are answers."""
        if not records:
            return
        store = self._teaching_cache.store
        table = store.answers if isinstance(records[0], Answer) else store.examples
        await table.remove(*(each.id for each in records))
        await self._teaching_cache.latest()
        for each in records:
            await self._file(partial(self._evidence.remove, _path(each.id)))

    async def picture(self, picture_id: str) -> bytes | None:
        return await self._file(lambda: self._evidence.read(_path(picture_id)))

    async def _file(self, work: Callable[[], Result]) -> Result:
        try:
            return await asyncio.wrap_future(self._files.submit(work))
        except OSError as error:
            cause = error.strerror or type(error).__name__
            raise UnavailableError(f"the evidence store cannot be used: {cause}") from None

    async def _encode_again(self) -> None:
        """Those that only an earlier model has seen."""
        await asyncio.sleep(_ROUND_SECONDS)
        teaching = self._teaching_cache.teaching
        if len(teaching.encodings) == len(teaching.examples) + len(teaching.answers):
            return
        ids = [*teaching.examples, *(each.id for each in teaching.answers)]
        unseen = [each for each in ids if each not in teaching.encodings and each not in self._lost]
        with suppress(UnavailableError):
            pictures = {}
            for each in unseen[:_ENCODED_AT_ONCE]:
                if picture := await self.picture(each):
                    pictures[each] = picture
                else:
                    log.warning("The evidence store has lost %s, so it cannot count", _path(each))
                    self._lost.add(each)
            if encodings := await self._encoder.encode(list(pictures.values())):
                await self._teaching_cache.store.put_encodings(
                    dict(zip(pictures, encodings, strict=True))
                )


def _path(picture_id: str) -> str:
    return f"{FOLDER}/{picture_id}.jpg"
