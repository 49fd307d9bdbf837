"""The pictures of examples and answers, which are kept so that another model can see them too."""

import asyncio
import logging
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from typing import TypeVar

from streamd.core.sample import Encoding
from streamd.errors import UnavailableError
from streamd.executor import BoundedExecutor
from streamd.images import as_jpeg
from streamd.query.teaching_cache import TeachingCache
from streamd.store.encodings import ExampleEncodings
from streamd.store.evidence import Evidence
from streamd.store.retry import forever
from streamd.teaching.remote_encoder import RemoteEncoder

FOLDER = "examples"

MOST_WAITING = 32
"""Pictures that may wait to be decoded."""

_MOST_FILES = 1_000
_ROUND_SECONDS = 3.0
_ENCODED_AT_ONCE = 64

Result = TypeVar("Result")

log = logging.getLogger(__name__)


class ExampleImages:
    def __init__(
        self,
        teaching: TeachingCache,
        encodings: ExampleEncodings,
        evidence: Evidence,
        encoder: RemoteEncoder,
    ) -> None:
        self._teaching, self._encodings = teaching, encodings
        self._evidence, self._encoder = evidence, encoder
        # One at a time, since a large photograph takes hundreds of megabytes.
        self._decoder = BoundedExecutor("pictures", 1, MOST_WAITING)
        self._files = BoundedExecutor("examples' files", 2, _MOST_FILES)
        self._lost: set[str] = set()

    async def run(self) -> None:
        await forever(self._encode_again)

    async def shrink(self, data: bytes) -> bytes:
        return await self._decoder.run(as_jpeg, data)

    async def add(self, picture_id: str, picture: bytes, encoding: Encoding) -> None:
        """Call it before the record is stored, so that no record is ever without its picture."""
        await self._file(lambda: self._evidence.write(_path(picture_id), picture))
        await self._encodings.put({picture_id: encoding})

    async def remove(self, ids: Iterable[str]) -> None:
        for each in ids:
            await self._file(partial(self._evidence.remove, _path(each)))

    async def picture(self, picture_id: str) -> bytes | None:
        return await self._file(lambda: self._evidence.read(_path(picture_id)))

    async def _file(self, work: Callable[[], Result]) -> Result:
        try:
            return await self._files.run(work)
        except OSError as error:
            cause = error.strerror or type(error).__name__
            raise UnavailableError(f"the evidence store cannot be used: {cause}") from None

    async def _encode_again(self) -> None:
        """Those that only an earlier model has seen."""
        await asyncio.sleep(_ROUND_SECONDS)
        teaching = self._teaching.teaching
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
                await self._encodings.put(dict(zip(pictures, encodings, strict=True)))


def _path(picture_id: str) -> str:
    return f"{FOLDER}/{picture_id}.jpg"
