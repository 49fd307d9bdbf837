"""Register, list, change and remove streams."""

import asyncio
from datetime import datetime

from fastapi import APIRouter
from pydantic import Field, SecretStr, ValidationError

from streamd.errors import ConflictError, InvalidError
from streamd.records import MOST_STREAMS, NewStream, Origin, Record, Status, Stream, Tags, Url
from streamd.scheduler.listeners import moment
from streamd.server import playlists
from streamd.server.admission import admit, admit_url, unused_name
from streamd.server.services import Given, Services
from streamd.store.wire import WorkerInfo
from streamd.validation import describe

_VIEWS_AT_ONCE = 250

router = APIRouter(tags=["streams"])


class StreamView(Status):
    name: str
    url: str = Field(description="With its secrets masked")
    tags: list[str]
    paused: bool
    origin: Origin
    last_look_at: datetime | None


class StreamList(Record):
    streams: list[StreamView]


class StreamChange(Record):
    url: Url | None = None
    username: str | None = Field(None, max_length=256)
    password: SecretStr | None = Field(None, max_length=256)
    tags: Tags | None = None
    paused: bool | None = None


class Playlist(Record):
    text: str = Field(description="An M3U playlist, or one URL a line")
    tags: Tags = Field([])


class Refusal(Record):
    line: int
    error: str


class Imported(Record):
    added: list[str]
    refused: list[Refusal]


class WorkerList(Record):
    workers: list[WorkerInfo]


@router.get("/streams")
async def list_streams(services: Given) -> StreamList:
    return StreamList(streams=await _views(services, await services.catalog.streams.all()))


@router.post("/streams", status_code=201)
async def add_stream(services: Given, new: NewStream) -> StreamView:
    stream = admit(new, services.setup.media_dirs)
    await services.catalog.streams.put(stream, "new")
    return (await _views(services, [stream]))[0]


@router.post("/streams/import")
async def import_streams(services: Given, playlist: Playlist) -> Imported:
    """A bad line is named, and the rest go in."""
    entries = list(playlists.entries(playlist.text))
    if not 0 < len(entries) <= MOST_STREAMS:
        raise InvalidError(f"the list must hold from 1 to {MOST_STREAMS:,} URLs")
    stored = await services.catalog.streams.all()
    names, by_url = {each.name for each in stored}, {each.url: each.name for each in stored}
    result = Imported(added=[], refused=[])
    for entry in entries:
        try:
            tags = list(dict.fromkeys([*playlist.tags, *entry.tags]))
            new = NewStream.model_validate({"name": entry.title, "url": entry.url, "tags": tags})
            stream = admit(new, services.setup.media_dirs)
            if stream.url in by_url:
                raise ConflictError(f"this is the stream '{by_url[stream.url]}' already")
            stream.name = unused_name(stream.name, names)
            await services.catalog.streams.put(stream, "new")
        except ValidationError as error:
            result.refused.append(Refusal(line=entry.line, error=describe(error.errors())))
        except (InvalidError, ConflictError) as error:
            result.refused.append(Refusal(line=entry.line, error=str(error)))
        else:
            names.add(stream.name)
            by_url[stream.url] = stream.name
            result.added.append(stream.name)
    return result


@router.get("/streams/{name}")
async def get_stream(services: Given, name: str) -> StreamView:
    return (await _views(services, [await services.catalog.streams.get(name)]))[0]


@router.patch("/streams/{name}")
async def change_stream(services: Given, name: str, change: StreamChange) -> StreamView:
    """A `url` may be sent back with `***` where the stored one has its secrets."""
    stream = await services.catalog.streams.get(name)
    if change.url and (url := change.url.unmasked_from(stream.url)) != stream.url:
        stream.url = admit_url(url, services.setup.media_dirs)
    password = change.password.get_secret_value() if change.password else None
    stream.url = stream.url.with_login(change.username, password)
    stream = stream.model_copy(
        update=change.model_dump(include={"tags", "paused"}, exclude_none=True)
    )
    await services.catalog.streams.put(stream, "existing")
    return (await _views(services, [stream]))[0]


@router.delete("/streams/{name}", status_code=204)
async def remove_stream(services: Given, name: str) -> None:
    await services.catalog.streams.remove(name)
    services.scheduler.drop(name)  # So that the very next search is without it.


@router.get("/workers")
async def list_workers(services: Given) -> WorkerList:
    workers = await services.catalog.workers()
    return WorkerList(workers=[workers[name] for name in sorted(workers)])


async def _views(services: Services, streams: list[Stream]) -> list[StreamView]:
    views: list[StreamView] = []
    for stream, status in zip(streams, await services.catalog.statuses(streams), strict=True):
        if len(views) % _VIEWS_AT_ONCE == _VIEWS_AT_ONCE - 1:
            await asyncio.sleep(0)  # Alerts must not wait for a long list.
        if status.state == "live" and stream.name not in services.engine.live:
            status.state, status.reason = "connecting", "waiting for a picture to be scored"
        report = services.scheduler.reports.get(stream.name)
        last_look_at = moment(report.sample.shown_at) if report else None
        views.append(StreamView(**vars(status), **stream.model_dump(), last_look_at=last_look_at))
    return views
