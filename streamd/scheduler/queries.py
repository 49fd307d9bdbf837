"""Turn text into queries away from the event loop."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, TypeVar

from streamd.core.query import Query
from streamd.core.sample import Floats
from streamd.errors import BusyError

if TYPE_CHECKING:
    from streamd.model.phrases import QueryReader

MOST_WAITING = 256
"""New queries that may wait for the model at once."""

Result = TypeVar("Result")


class Queries:
    def __init__(self, reader: "QueryReader") -> None:
        self._reader = reader
        self._thread = ThreadPoolExecutor(1, "text")
        self._waiting = 0

    def cached(self, text: str) -> Query | None:
        return self._reader.cached(text)

    async def read(self, text: str) -> Query:
        return self.cached(text) or await self._in_turn(self._reader.read, text)

    async def embed_concept(self, name: str) -> Floats:
        return await self._in_turn(self._reader.embed_concept, name)

    async def _in_turn(self, work: Callable[[str], Result], text: str) -> Result:
        if self._waiting >= MOST_WAITING:
            raise BusyError(f"{MOST_WAITING} new queries are waiting already: try again shortly")
        self._waiting += 1
        try:
            return await asyncio.get_running_loop().run_in_executor(self._thread, work, text)
        finally:
            self._waiting -= 1
