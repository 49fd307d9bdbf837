"""Make the store agree with the config. What was added through the API is left alone."""

import asyncio
import logging
from collections.abc import Iterable, Sequence
from contextlib import closing, suppress
from functools import cached_property

from streamd.errors import InvalidError, NotFoundError
from streamd.query.grammar import parse
from streamd.query.planner import UnknownError
from streamd.query.reader import QueryReader
from streamd.query.teaching_cache import TeachingCache
from streamd.records.concepts import Description
from streamd.records.receivers import Receiver
from streamd.records.rules import Rule
from streamd.records.streams import Stream
from streamd.records.zones import configured_and_drawn
from streamd.server.receivers import Receivers
from streamd.server.zones import require_zones
from streamd.settings import Settings
from streamd.store.catalog import Catalog, Named, Records, has_server
from streamd.store.connection import connect
from streamd.teaching.uses import check_configured

_LISTS = {"streams", "rules", "receivers", "descriptions"}
_LEFT_OUT = "The config's '%s' is left out: one of that name was added through the API"

log = logging.getLogger(__name__)


class Configured:
    """Each step can be run twice."""

    def __init__(self, settings: Settings, catalog: Catalog, redis_url: str) -> None:
        self._settings, self._catalog, self._redis_url = settings, catalog, redis_url

    async def apply_streams(self, streams: Sequence[Stream]) -> None:
        stored = {stream.name: stream.zones for stream in await self._catalog.streams.all()}
        streams = [
            each.model_copy(
                update={"zones": configured_and_drawn(each.zones, stored.get(each.name, []))}
            )
            for each in streams
        ]
        await self._apply(self._catalog.streams, streams)

    async def apply_receivers(self, receivers: Receivers) -> None:
        await receivers.check_config(self._settings)
        configured = [Receiver(**dict(each), origin="config") for each in self._settings.receivers]
        table, names = receivers.directory.named, {each.name for each in configured}
        leaving = await self._gone(each for each in await table.all() if each.name not in names)
        for rule in await self._catalog.rules.all():
            for name in leaving:
                if rule.origin == "api" and name in rule.notify:
                    raise InvalidError(
                        f"the receiver '{name}' is no longer in the config, but the rule "
                        f"'{rule.name}' notifies it: put it back, and take it out of the rule first"
                    )
        await self._apply(table, configured)

    async def apply_descriptions(self, teaching_cache: TeachingCache) -> None:
        configured = self._settings.descriptions
        check_configured(configured)
        teaching, table = await teaching_cache.latest(), teaching_cache.store.descriptions
        for each in configured:
            concept = Description(**dict(each), origin="config")
            if (before := teaching.described(each.name)) and before.origin == "api":
                log.warning(_LEFT_OUT, each.name)
            elif before != concept:
                await table.put(each.name, concept)
        names = {each.name for each in configured}
        unlisted = [each for each in teaching.descriptions if each.name not in names]
        if gone := _told(await self._gone(unlisted)):
            await table.remove(*gone)
        await teaching_cache.latest()

    async def apply_rules_and_concepts(self, queries: QueryReader) -> None:
        settings, catalog = self._settings, self._catalog
        stored = {(each.name, each.query): each.reading for each in await catalog.rules.all()}
        rules = [Rule(**dict(rule), origin="config") for rule in settings.rules]
        for rule in rules:
            try:
                if rule.has_query:
                    rule.reading = stored.get((rule.name, rule.query)) or parse(rule.query)
                    with suppress(UnknownError):  # It runs once its example or rule is there.
                        await queries.read(rule.query, rule.name, rule.reading)
                    await require_zones(catalog, rule.reading, rule.scope)
            except InvalidError as error:
                raise InvalidError(f"the config's rule '{rule.name}': {error}") from None
        await self._apply(catalog.rules, rules)
        missing = {*settings.concepts}.difference(await catalog.concepts.names())
        for name in missing.union(await catalog.concepts.unembedded()):
            await catalog.concepts.put(name, await queries.embed_concept(name))

    async def _apply(self, table: Records[Named], configured: Sequence[Named]) -> None:
        stored = {record.name: record for record in await table.all()}
        for record in configured:
            if (before := stored.pop(record.name, None)) and before.origin == "api":
                log.warning(_LEFT_OUT, record.name)
            else:
                await table.put(record, "any")
        for name in _told(await self._gone(stored.values())):
            with suppress(NotFoundError):  # Another server may be starting with the same config.
                await table.remove(name)

    async def _gone(self, unlisted: Iterable[Stream | Rule | Receiver | Description]) -> list[str]:
        """Those of them that have been taken out of the config."""
        names = [each.name for each in unlisted if each.origin == "config"]
        return [] if not names or await asyncio.to_thread(lambda: self._removes_nothing) else names

    @cached_property
    def _removes_nothing(self) -> bool:
        """For a server that lists nothing: `--config` was forgotten, or it joins another."""
        if _LISTS & self._settings.model_fields_set:
            return False
        if not self._settings.from_file:
            return True
        with closing(connect(self._redis_url)) as client:
            return has_server(client)


def _told(gone: list[str]) -> list[str]:
    if gone:
        log.info("No longer in the config, and so removed: %s", ", ".join(gone))
    return gone
