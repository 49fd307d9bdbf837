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
from streamd.scheduler.library import Library
from streamd.scheduler.pacing import take_turn
from streamd.teaching.building import Builder
from streamd.teaching.lessons import Lessons
from streamd.teaching.recipes import Planner, Recipe, UnknownError, Words

if TYPE_CHECKING:
    from streamd.model.phrases import QueryReader

MOST_WAITING = 256
"""New queries that may wait for the model at once."""

_SPARE_TERMS = 64

Argument = TypeVar("Argument")
Result = TypeVar("Result")


class Queries:
    def __init__(self, reader: "QueryReader", streams: Collection[str], library: Library) -> None:
        """`streams` is kept up to date by the scheduler."""
        self._streams, self._library = streams, library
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
            plan = Planner(self._library.lessons, self._streams).plan(text, rule, reading)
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
            return await self._read(text, rule, reading, await self._library.current())
        except UnknownError:  # It may have been added a moment ago, through another server.
            return await self._read(text, rule, reading, await self._library.latest())

    async def embed_concept(self, name: str) -> Floats:
        return await self._in_turn(self._reader.embed_concept, name)

    async def _read(
        self, text: str, rule: str | None, reading: Formula | None, lessons: Lessons
    ) -> Query:
        plan = Planner(lessons, self._streams).plan(text, rule, reading)
        terms = {term: await self._term(each, lessons) for term, each in plan.recipes.items()}
        query = combine(plan.formula, terms)
        if isinstance(query, Combination) and query.timed and self.recollect:
            await self.recollect(query)
        return query

    def _known(self, recipe: Recipe) -> Query | None:
        if isinstance(recipe, Words):
            return self._reader.cached(recipe.text)
        return self._built.get(recipe)

    async def _term(self, recipe: Recipe, lessons: Lessons) -> Query:
        if known := self._known(recipe):
            return known
        query = await self._in_turn(Builder(self._reader, lessons.encodings).build, recipe)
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
