"""Turn text into queries away from the event loop."""

import asyncio
from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, TypeVar

from streamd.core.combination import combine
from streamd.core.formula import leaves
from streamd.core.query import Query
from streamd.core.sample import Floats
from streamd.errors import BusyError
from streamd.language.grammar import parse
from streamd.language.references import with_streams
from streamd.scheduler.pacing import take_turn

if TYPE_CHECKING:
    from streamd.model.phrases import QueryReader

MOST_WAITING = 256
"""New queries that may wait for the model at once."""

Result = TypeVar("Result")


class Queries:
    def __init__(self, reader: "QueryReader", streams: Collection[str]) -> None:
        """`streams` is kept up to date by the scheduler."""
        self._streams = streams
        self._reader = reader
        self._thread = ThreadPoolExecutor(1, "text")
        self._waiting = 0

    def cached(self, text: str) -> Query | None:
        formula = parse(text)
        terms = {leaf.term: self._reader.cached(leaf.term) for leaf in leaves(formula)}
        known = {term: query for term, query in terms.items() if query}
        return combine(formula, known) if len(known) == len(terms) else None

    async def read(self, text: str) -> Query:
        formula = with_streams(parse(text), self._streams)
        return combine(
            formula, {leaf.term: await self._term(leaf.term) for leaf in leaves(formula)}
        )

    async def _term(self, term: str) -> Query:
        return self._reader.cached(term) or await self._in_turn(self._reader.read, term)

    async def embed_concept(self, name: str) -> Floats:
        return await self._in_turn(self._reader.embed_concept, name)

    async def _in_turn(self, work: Callable[[str], Result], text: str) -> Result:
        await take_turn()
        if self._waiting >= MOST_WAITING:
            raise BusyError(f"{MOST_WAITING} new queries are waiting already: try again shortly")
        self._waiting += 1
        try:
            return await asyncio.get_running_loop().run_in_executor(self._thread, work, text)
        finally:
            self._waiting -= 1
