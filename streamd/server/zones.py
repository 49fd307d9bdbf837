"""Refuse a query whose zone is on none of the streams that it would watch."""

from collections.abc import Iterable, Iterator

from streamd.core.formula import Formula
from streamd.core.scope import Scope
from streamd.query.zones import check_zones, named_zones
from streamd.records.streams import Stream
from streamd.records.zones import Zone
from streamd.store.catalog import Catalog


async def require_zones(catalog: Catalog, query: str | Formula, scope: Scope) -> None:
    if named_zones(query):
        check_zones(query, list(zones_in(await catalog.streams.all(), scope)))


def zones_in(streams: Iterable[Stream], scope: Scope) -> Iterator[Zone]:
    return (
        zone
        for stream in streams
        if stream.zones and scope.covers(stream.name, frozenset(stream.tags))
        for zone in stream.zones
    )
