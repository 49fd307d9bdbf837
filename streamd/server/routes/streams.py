"""Register, list, change and remove streams."""

import asyncio
from datetime import datetime
from typing import Annotated

from fastapi import APIRouter
from pydantic import BeforeValidator, Field, SecretStr

from streamd.admission import admit, admit_url
from streamd.records.base import Origin, Record, Tags
from streamd.records.streams import NewStream, Rotation, Status, Stream, Transport, Url
from streamd.records.zones import Zone
from streamd.scheduler.listeners import moment
from streamd.server.paging import Page
from streamd.server.services import Given, Services
from streamd.urls import SourceUrl

_VIEWS_AT_ONCE = 250

router = APIRouter(tags=["streams"])


class StreamView(Status):
    name: str
    url: str = Field(description="With its secrets masked")
    substream: str | None = Field(description="With its secrets masked")
    rotate: int
    verify_tls: bool
    headers: dict[str, str] = Field(description="With their values masked")
    transport: Transport
    tags: list[str]
    paused: bool
    history: bool
    zones: list[Zone]
    origin: Origin
    last_look_at: datetime | None


class StreamList(Record):
    streams: list[StreamView]
    next: str | None = None


class StreamChange(Record):
    url: Url | None = None
    substream: Annotated[Url | None, BeforeValidator(lambda given: given or None)] = Field(
        None, description="An empty or null one removes it"
    )
    rotate: Rotation | None = None
    verify_tls: bool | None = None
    username: str | None = Field(None, max_length=256)
    password: SecretStr | None = Field(None, max_length=256)
    tags: Tags | None = None
    paused: bool | None = None
    history: bool | None = None


@router.get("/streams")
async def list_streams(services: Given, page: Page) -> StreamList:
    streams, after = page.of(await services.catalog.streams.all())
    return StreamList(streams=await _views(services, streams), next=after)


@router.post("/streams", status_code=201)
async def add_stream(services: Given, new: NewStream) -> StreamView:
    stream = admit(new, services.setup.media_dirs)
    await services.catalog.streams.put(stream, "new")
    return (await _views(services, [stream]))[0]


@router.get("/streams/{name}")
async def get_stream(services: Given, name: str) -> StreamView:
    return (await _views(services, [await services.catalog.streams.get(name)]))[0]


@router.patch("/streams/{name}")
async def change_stream(services: Given, name: str, change: StreamChange) -> StreamView:
    """A `url` or `substream` may be sent back with `***` where the stored one has its secrets."""
    stream = await services.catalog.streams.get(name)
    if "substream" in change.model_fields_set:
        before = stream.substream or stream.url
        stream.substream = change.substream and _edited(services, change.substream, before)
    if change.url:
        stream.url = _edited(services, change.url, stream.url)
    password = change.password.get_secret_value() if change.password else None
    stream.url = stream.url.with_login(change.username, password)
    if stream.substream and stream.substream.username and stream.substream.host == stream.url.host:
        stream.substream = stream.substream.with_login(change.username, password)
    settings = {"rotate", "verify_tls", "tags", "paused", "history"}
    stream = stream.model_copy(update=change.model_dump(include=settings, exclude_none=True))
    await services.catalog.streams.put(stream, "existing")
    return (await _views(services, [stream]))[0]


@router.delete("/streams/{name}", status_code=204)
async def remove_stream(services: Given, name: str) -> None:
    await services.catalog.streams.remove(name)
    services.scheduler.drop(name)  # So that the very next search is without it.


def _edited(services: Services, given: SourceUrl, stored: SourceUrl) -> SourceUrl:
    url = given.unmasked_from(stored)
    return url if url == stored else admit_url(url, services.setup.media_dirs)


async def _views(services: Services, streams: list[Stream]) -> list[StreamView]:
    views: list[StreamView] = []
    for stream, status in zip(streams, await services.catalog.statuses(streams), strict=True):
        if len(views) % _VIEWS_AT_ONCE == _VIEWS_AT_ONCE - 1:
            await asyncio.sleep(0)  # Alerts must not wait for a long list.
        # The ranking hears a moment later than the store does, and the state must agree with it.
        is_ranked = stream.name in services.engine.live
        if status.state == "live" and not is_ranked:
            status.state, status.reason = "connecting", "waiting for a picture to be scored"
        elif status.state == "down" and status.worker and is_ranked:
            status.state, status.reason = "live", None
        report = services.scheduler.reports.get(stream.name)
        last_look_at = moment(report.sample.shown_at) if report else None
        views.append(StreamView(**vars(status), **stream.model_dump(), last_look_at=last_look_at))
    return views
