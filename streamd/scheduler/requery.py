"""Keep zaps and watches on what their text means now."""

import asyncio
from contextlib import suppress
from weakref import WeakKeyDictionary

from streamd.core.query import Query
from streamd.errors import BusyError, InvalidError, UnavailableError
from streamd.query.reader import QueryReader
from streamd.query.teaching_cache import TeachingCache
from streamd.scheduler.listeners import Alerter, Follower
from streamd.scheduler.scheduler import Scheduler
from streamd.store.connection import RedisError
from streamd.store.retry import RETRY_SECONDS, forever


class Requerier:
    def __init__(self, teaching_cache: TeachingCache, scheduler: Scheduler) -> None:
        self._teaching_cache, self._scheduler = teaching_cache, scheduler
        self._queries: QueryReader | None = None
        self._listeners: WeakKeyDictionary[Follower | Alerter, tuple[str, str]] = (
            WeakKeyDictionary()
        )
        """Each one's text, and the key of the query that it stands on."""

    def add(self, listener: Follower | Alerter, text: str, query: Query) -> None:
        """For as long as the listener lives. One that is there already stays as it is."""
        self._listeners.setdefault(listener, (text, query.key))
        if not self._is_current(text, query.key):  # It changed while it was being read.
            self._teaching_cache.renewed.set()

    async def run(self, queries: QueryReader) -> None:
        self._queries = queries
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(forever(self._load))
            tasks.create_task(forever(self._follow))

    def _is_current(self, text: str, key: str) -> bool:
        known = self._queries.cached(text) if self._queries else None
        return known is not None and known.key == key

    async def _load(self) -> None:
        await self._teaching_cache.changed.wait()
        await self._teaching_cache.current()

    async def _follow(self) -> None:
        renewed = self._teaching_cache.renewed
        await renewed.wait()
        renewed.clear()
        try:
            for listener, (text, key) in list(self._listeners.items()):
                if self._queries and not self._is_current(text, key):
                    # One whose example or rule has gone carries on as it was.
                    with suppress(InvalidError):
                        query = await self._queries.read(text)
                        self._scheduler.requery(listener, query)
                        self._listeners[listener] = text, query.key
                await asyncio.sleep(0)
        except (RedisError, BusyError, UnavailableError):
            renewed.set()
            await asyncio.sleep(RETRY_SECONDS)
