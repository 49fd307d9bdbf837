"""The picture that a request names: its body, or that of a stream, an alert or a scene."""

import hashlib
from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Request
from fastapi import Query as Parameter

from streamd.core.best_view import likeliest
from streamd.core.query import Query
from streamd.core.sample import Encoding
from streamd.errors import ConflictError, InvalidError, NotFoundError
from streamd.images import KEPT_SIDE
from streamd.records.alerts import ID_PATTERN
from streamd.records.base import Name
from streamd.records.requests import GetStill
from streamd.server.services import Services
from streamd.store.events import EventLog

PICTURE_BODY = {
    "requestBody": {
        "description": "A picture file, unless a stream, an alert or a scene is named",
        "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}},
    }
}

_STILL_SECONDS = 10.0


@dataclass(frozen=True)
class NamedPicture:
    origin: str
    """Equal for the same alert, scene or picture."""
    picture: bytes
    encoding: Encoding
    stream: str | None


@dataclass(frozen=True)
class _Source:
    request: Request
    stream: Annotated[
        Name | None, Parameter(description="What it shows now; or where the body was seen")
    ] = None
    alert: Annotated[str | None, Parameter(pattern=ID_PATTERN)] = None
    scene: Annotated[str | None, Parameter(description="One of history's", max_length=32)] = None

    async def see(self, services: Services, query: Query | None = None) -> NamedPicture:
        """With a query, a stream is taken as its view that shows that best."""
        body = await self.request.body()
        if sum(map(bool, (body or self.stream, self.alert, self.scene))) != 1:
            raise InvalidError("send a picture file, or name one stream, alert or scene")
        origin, stream, encoding = self.alert or self.scene, self.stream, None
        if self.alert:
            body, encoding, stream = await _of_alert(services, self.alert)
        elif self.scene:
            body, encoding, stream = await _of_scene(services, self.scene)
        elif stream and not body:
            body = await _still(services, stream)
            encoding = await live_encoding(services, stream, query) if query else None
        picture = await services.example_images.shrink(body)
        encoding = encoding or (await services.encoder.encode([picture]))[0]
        return NamedPicture(
            origin or hashlib.sha256(picture).hexdigest(), picture, encoding, stream
        )


Source = Annotated[_Source, Depends()]


async def live_encoding(services: Services, stream: str, query: Query) -> Encoding | None:
    views = await EventLog(services.redis).views(stream)
    return views[likeliest(query, views)] if views else None


async def _of_alert(services: Services, alert_id: str) -> tuple[bytes, Encoding | None, str]:
    if not (alert := await services.alerts.find(alert_id)):
        raise NotFoundError(f"there is no alert '{alert_id}'")
    if not (picture := await services.alert_files.picture(alert_id)):
        raise ConflictError("this alert has no picture: it has expired, or is not stored yet")
    return picture, await services.alert_files.encoding(alert_id), alert.stream


async def _of_scene(services: Services, name: str) -> tuple[bytes, Encoding, str]:
    scene = await services.history.scene(name)
    if not (picture := await services.history.thumbnail(name)):
        raise ConflictError("no picture was kept of this scene")
    return picture, scene.encoding, scene.stream


async def _still(services: Services, stream: str) -> bytes:
    await services.catalog.streams.get(stream)
    if stream in services.engine.live:
        request, worker = (
            GetStill(stream=stream, width=KEPT_SIDE),
            services.scheduler.worker_of(stream),
        )
        if jpeg := (await services.workers.ask(worker, request, _STILL_SECONDS)).data:
            return jpeg
    raise ConflictError(f"'{stream}' is not live, and so has no picture now")
