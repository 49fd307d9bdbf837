"""Make the store agree with the config's streams, rules and concepts."""

import logging
from collections.abc import Sequence
from contextlib import suppress

from streamd.errors import InvalidError
from streamd.records.receivers import Receiver
from streamd.records.rules import Rule
from streamd.records.streams import Stream
from streamd.records.zones import configured_and_drawn
from streamd.scheduler.queries import Queries
from streamd.server.receivers import Receivers
from streamd.server.zones import require_zones
from streamd.settings import Settings
from streamd.store.catalog import Catalog, Named, Records
from streamd.teaching.recipes import UnknownError

log = logging.getLogger(__name__)


async def apply_streams(catalog: Catalog, streams: Sequence[Stream]) -> None:
    stored = {stream.name: stream.zones for stream in await catalog.streams.all()}
    streams = [
        each.model_copy(
            update={"zones": configured_and_drawn(each.zones, stored.get(each.name, []))}
        )
        for each in streams
    ]
    await _apply(catalog, catalog.streams, streams)


async def apply_receivers(catalog: Catalog, receivers: Receivers, settings: Settings) -> None:
    await receivers.check_config(settings)
    configured = [Receiver(**dict(each), origin="config") for each in settings.receivers]
    await _apply(catalog, receivers.directory.named, configured)


async def apply_rules_and_concepts(catalog: Catalog, queries: Queries, settings: Settings) -> None:
    for rule in settings.rules:
        try:
            if rule.has_query:
                with suppress(UnknownError):  # It runs once its example or rule is there.
                    await queries.read(rule.query, rule.name)
                await require_zones(catalog, rule.query, rule.scope)
        except InvalidError as error:
            raise InvalidError(f"the config's rule '{rule.name}': {error}") from None
    rules = [Rule(**dict(rule), origin="config") for rule in settings.rules]
    await _apply(catalog, catalog.rules, rules)
    known = await catalog.concepts.names()
    for name in {*settings.concepts}.difference(known).union(await catalog.concepts.unembedded()):
        await catalog.concepts.put(name, await queries.embed_concept(name))


async def _apply(catalog: Catalog, table: Records[Named], configured: Sequence[Named]) -> None:
    """What was added through the API is never changed or removed here."""
    stored = {record.name: record for record in await table.all()}
    for record in configured:
        if (before := stored.pop(record.name, None)) and before.origin == "api":
            log.warning(
                "The config's '%s' is left out: one of that name was added through the API",
                record.name,
            )
        else:
            await table.put(record, "any")
    if await catalog.has_scheduler():
        return  # The rest may be from the config of that other server.
    for record in stored.values():
        if record.origin == "config":
            await table.remove(record.name)
