"""This server's copy of the lessons, kept in step with the store."""

import asyncio

from streamd.query.teaching_data import TeachingData
from streamd.store.catalog import Catalog
from streamd.store.teaching import TeachingStore


class TeachingCache:
    def __init__(self, store: TeachingStore, catalog: Catalog, changed: asyncio.Event) -> None:
        """Whoever learns of a change sets `changed`."""
        self.store, self._catalog, self.changed = store, catalog, changed
        self.teaching = TeachingData()
        """As last read."""
        self.renewed = asyncio.Event()
        self._reading = asyncio.Lock()

    async def current(self) -> TeachingData:
        """With every change that this server has heard of."""
        async with self._reading:
            if self.changed.is_set():
                self.changed.clear()
                try:
                    self.teaching = await self._read()
                except BaseException:
                    self.changed.set()
                    raise
                self.renewed.set()
        return self.teaching

    async def latest(self) -> TeachingData:
        """Also with those whose news is still on its way."""
        self.changed.set()
        return await self.current()

    async def _read(self) -> TeachingData:
        descriptions = sorted(await self.store.descriptions.all(), key=lambda each: each.name)
        stored = await self._catalog.rules.all()
        rules = {each.name: each.query for each in stored if each.query}
        readings = {each.name: each.reading for each in stored if each.reading}
        examples = {each.id: each for each in await self.store.examples.all()}
        answers = sorted(await self.store.answers.all(), key=lambda each: (each.added_at, each.id))
        ids, known = [*examples, *(each.id for each in answers)], self.teaching.encodings
        encodings = {each: known[each] for each in ids if each in known}
        encodings |= await self.store.encodings([each for each in ids if each not in known])
        return TeachingData(descriptions, rules, examples, answers, encodings, readings)
