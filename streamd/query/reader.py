"""Turn text into queries away from the event loop."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, TypeVar
from weakref import WeakValueDictionary

from streamd.core.combination import Combination, combine
from streamd.core.formula import Formula
from streamd.core.query import Query
from streamd.core.sample import Floats
from streamd.errors import BusyError, InvalidError
from streamd.query.builder import Builder
from streamd.query.planner import Planner, Recipe, UnknownError, Words
from streamd.query.rate_limit import take_turn
from streamd.query.teaching_cache import TeachingCache
from streamd.query.teaching_data import TeachingData

if TYPE_CHECKING:
    from streamd.query.phrase_encoder import PhraseEncoder

MOST_WAITING = 256
"""New queries that may wait for the model at once."""

_SPARE_TERMS = 64

Argument = TypeVar("Argument")
Result = TypeVar("Result")


class QueryReader:
    def __init__(
        self, reader: "PhraseEncoder", streams: Collection[str], teaching_cache: TeachingCache
    ) -> None:
        """`streams` is kept up to date by the scheduler."""
        self._streams, self._teaching_cache = streams, teaching_cache
        self._reader = reader
        self._thread = ThreadPoolExecutor(1, "text")
        self._waiting = 0
        self._built: WeakValueDictionary[Recipe, Query] = WeakValueDictionary()
        """Terms that are more than a phrase, while they stand or are among the spares."""
        self._spares: deque[Query] = deque(maxlen=_SPARE_TERMS)
        self.recollect: Callable[[Combination], Awaitable[None]] | None = None
        """Gives a query that looks back in time its past."""

    def cached(
        self, text: str, rule: str | None = None, reading: Formula | None = None
    ) -> Query | None:
        """Like `read`, if that would not need the model."""
        try:
            plan = Planner(self._teaching_cache.teaching, self._streams).plan(text, rule, reading)
        except InvalidError:
            return None
        terms = {term: self._known(recipe) for term, recipe in plan.recipes.items()}
        known = {term: query for term, query in terms.items() if query}
        return combine(plan.formula, known) if len(known) == len(terms) else None

    async def read(
        self, text: str, rule: str | None = None, reading: Formula | None = None
    ) -> Query:
        """With a rule's name, its answers count. Its stored reading stands in for today's."""
        try:
            return await self._read(text, rule, reading, await self._teaching_cache.current())
        except UnknownError:  # It may have been added a moment ago, through another server.
            return await self._read(text, rule, reading, await self._teaching_cache.latest())

    async def embed_concept(self, name: str) -> Floats:
        return await self._in_turn(self._reader.embed_concept, name)

    async def _read(
        self, text: str, rule: str | None, reading: Formula | None, teaching: TeachingData
    ) -> Query:
        plan = Planner(teaching, self._streams).plan(text, rule, reading)
        terms = {term: await self._term(each, teaching) for term, each in plan.recipes.items()}
        query = combine(plan.formula, terms)
        if isinstance(query, Combination) and query.timed and self.recollect:
            await self.recollect(query)
        return query

    def _known(self, recipe: Recipe) -> Query | None:
        if isinstance(recipe, Words):
            return self._reader.cached(recipe.text)
        return self._built.get(recipe)

    async def _term(self, recipe: Recipe, teaching: TeachingData) -> Query:
        if known := self._known(recipe):
            return known
        query = await self._in_turn(Builder(self._reader, teaching.encodings).build, recipe)
        if not isinstance(recipe, Words):
            self._spares.append(query := self._built.setdefault(recipe, query))
        return query

    async def _in_turn(self, work: Callable[[Argument], Result], given: Argument) -> Result:
        await take_turn()
        if self._waiting >= MOST_WAITING:
            raise BusyError(f"{MOST_WAITING} new queries are waiting already: try again shortly")
        self._waiting += 1
        try:
            return await asyncio.get_running_loop().run_in_executor(self._thread, work, given)
        finally:
            self._waiting -= 1
