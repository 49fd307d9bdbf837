"""Streams' zones and masks."""

import asyncio
from collections.abc import Callable, Sequence

from fastapi import APIRouter

from streamd.errors import ConflictError, NotFoundError
from streamd.query.zones import missing_zones
from streamd.records.base import Record
from streamd.records.streams import Stream
from streamd.records.zones import NewZone, NewZones, Zone, check_together
from streamd.server.services import Given, Services
from streamd.server.zones import zones_in

router = APIRouter(tags=["zones"])

_editing = asyncio.Lock()  # Of two edits at once, neither may undo the other.


class ZoneView(Zone):
    stream: str


class ZoneList(Record):
    zones: list[ZoneView]


class AllZones(Record):
    zones: NewZones


@router.get("/zones")
async def list_zones(services: Given, stream: str | None = None) -> ZoneList:
    """With the masks, of one stream or of all."""
    streams = services.catalog.streams
    return _listed([await streams.get(stream)] if stream else await streams.all())


@router.post("/streams/{name}/zones", status_code=201)
async def add_zone(services: Given, name: str, new: NewZone) -> ZoneView:
    """It takes the place of the stream's zone or mask of that name, if there is one."""
    await _edit(services, name, lambda zones: [*_without(zones, new.name), Zone(**dict(new))])
    return ZoneView(**dict(new), stream=name)


@router.put("/streams/{name}/zones")
async def replace_zones(services: Given, name: str, given: AllZones) -> ZoneList:
    """Make these all of the stream's zones and masks."""

    def replaced(zones: Sequence[Zone]) -> list[Zone]:
        return [
            Zone(**new, origin="config" if Zone(**new, origin="config") in zones else "api")
            for new in map(dict, given.zones)
        ]

    return _listed([await _edit(services, name, replaced)])


@router.delete("/streams/{name}/zones/{zone}", status_code=204)
async def remove_zone(services: Given, name: str, zone: str) -> None:
    def removed(zones: Sequence[Zone]) -> list[Zone]:
        if len(rest := _without(zones, zone)) == len(zones):
            raise NotFoundError(f"the stream '{name}' has no zone or mask named '{zone}'")
        return rest

    await _edit(services, name, removed)


def _without(zones: Sequence[Zone], name: str) -> list[Zone]:
    return [zone for zone in zones if not zone.is_named(name)]


def _listed(streams: Sequence[Stream]) -> ZoneList:
    return ZoneList(
        zones=[ZoneView(**dict(zone), stream=each.name) for each in streams for zone in each.zones]
    )


async def _edit(
    services: Services, name: str, change: Callable[[Sequence[Zone]], list[Zone]]
) -> Stream:
    async with _editing:
        before = await services.catalog.streams.get(name)
        after = before.model_copy(update={"zones": change(before.zones)})
        if len(after.zones) >= len(before.zones):
            check_together(after.zones)
        await _spare_rules(services, before, after)
        await services.catalog.streams.put(after, "existing")
    return after


async def _spare_rules(services: Services, before: Stream, after: Stream) -> None:
    """A rule that lost the last of its zones would fall silent, and nobody would know."""
    streams = await services.catalog.streams.all()
    streams = [after, *(each for each in streams if each.zones and each.name != after.name)]
    for rule in await services.catalog.rules.all():
        query = rule.reading or rule.query
        lost = missing_zones(query, zones_in(streams, rule.scope))
        if lost := lost - missing_zones(query, zones_in([before], rule.scope)):
            raise ConflictError(
                f"the rule '{rule.name}' needs the zone '{min(lost)}': change or remove that first"
            )
