"""Where in a stream's still, or an alert's picture, a query's subject is."""

import asyncio
import base64

from fastapi import APIRouter
from pydantic import Field

from streamd.core.combination import Combination
from streamd.core.formula import Formula
from streamd.core.locating import sought
from streamd.core.views import EVERYTHING, Box
from streamd.errors import BusyError, ConflictError, InvalidError, NotFoundError
from streamd.language.zones import check_zones
from streamd.records.base import Record
from streamd.records.zones import Edges, Zone
from streamd.server.locating import Locator
from streamd.server.routes.alerts import AlertId, get_alert
from streamd.server.routes.media import still
from streamd.server.services import Given, Services

MOST_AT_ONCE = 2
"""Each takes about 20 pictures' worth of a worker's time, which its streams need too."""

MOST_PARTS = 3

_STILL_WIDTH = 1920

router = APIRouter(tags=["zones"])

_room = asyncio.Semaphore(MOST_AT_ONCE)


class Tile(Record):
    box: Edges
    score: float


class Place(Record):
    part: str
    box: Edges | None = Field(description="Null if no part of the picture shows it")
    score: float
    tiles: list[Tile] = Field(description="Every part that was looked at, as a coarse heat map")


class Whereabouts(Record):
    query: str
    places: list[Place]
    picture: str = Field(description="With the boxes drawn on it, as a data: URL")


@router.get("/streams/{name}/where")
async def where_on_stream(services: Given, name: str, q: str) -> Whereabouts:
    """In the picture of its latest look. This takes seconds, on a CPU."""
    zones = (await services.catalog.streams.get(name)).zones
    if not (jpeg := (await still(services, name, _STILL_WIDTH)).body):
        raise ConflictError(f"'{name}' is not live, so it has no picture")
    return await _search(services, bytes(jpeg), q, zones)


@router.get("/alerts/{alert_id}/where")
async def where_in_alert(services: Given, alert_id: AlertId, q: str | None = None) -> Whereabouts:
    """In its picture, for its own query unless `q` is given. This takes seconds, on a CPU."""
    alert = await get_alert(services, alert_id)
    if not q and alert.kind != "seen":
        raise InvalidError("this alert has no query of its own: say what to look for")
    if not (jpeg := await services.alert_files.picture(alert_id)):
        raise NotFoundError("the alert has no picture: it is still on its way, or has expired")
    stream = await services.catalog.streams.find(alert.stream)
    rule = await services.catalog.rules.find(alert.rule) if alert.rule else None
    text = q or alert.query
    reading = rule.reading if rule and rule.query == text else None
    return await _search(services, jpeg, text, stream.zones if stream else [], reading)


async def _search(
    services: Services, jpeg: bytes, text: str, zones: list[Zone], reading: Formula | None = None
) -> Whereabouts:
    read = await (await services.queries()).read(text, reading=reading)
    query = Combination.of(read)
    check_zones(reading or text, zones)
    if not (leaves := sought(query.formula)[:MOST_PARTS]):
        raise InvalidError("the query only says what is absent, which has no place")
    if _room.locked():
        raise BusyError("other pictures are being searched: try again in a few seconds")
    async with _room:
        masks = [zone.place for zone in zones if zone.mask]
        locator = await asyncio.to_thread(Locator, jpeg, masks, services.encoder.encode)
        found = [
            await locator.find(query.terms[leaf.term], _within(leaf.zone, zones)) for leaf in leaves
        ]
        marked = await asyncio.to_thread(locator.marked, [each.box for each in found if each.box])
    places = [
        Place(
            part=str(leaf) if query is read else text,  # A lone term is named by its key.
            box=list(each.box) if each.box else None,
            score=each.scores[each.box] if each.box else max(each.scores.values()),
            tiles=[Tile(box=list(box), score=score) for box, score in each.scores.items()],
        )
        for leaf, each in zip(leaves, found, strict=True)
    ]
    picture = "data:image/jpeg;base64," + base64.b64encode(marked).decode()
    return Whereabouts(query=text, places=places, picture=picture)


def _within(name: str | None, zones: list[Zone]) -> Box:
    return next((zone.place for zone in zones if name and zone.is_named(name)), EVERYTHING)
