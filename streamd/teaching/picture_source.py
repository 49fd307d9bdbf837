"""The picture that a user names: a file, or that of a stream, an alert or a scene."""

import hashlib
from dataclasses import dataclass

from streamd.core.best_view import likeliest
from streamd.core.query import Query
from streamd.core.sample import Encoding
from streamd.errors import ConflictError, InvalidError
from streamd.evidence.files import AlertFiles
from streamd.history.service import History
from streamd.images import KEPT_SIDE
from streamd.scheduler.stills import Stills
from streamd.store.alert_log import AlertLog
from streamd.store.catalog import Catalog
from streamd.store.events import EventLog
from streamd.teaching.example_images import ExampleImages
from streamd.teaching.remote_encoder import RemoteEncoder


@dataclass(frozen=True)
class Source:
    file: bytes = b""
    stream: str | None = None
    """What it shows now; or, with a file, where that was taken."""
    alert: str | None = None
    scene: str | None = None


@dataclass(frozen=True)
class Picture:
    origin: str
    """Equal for the same alert, scene or file."""
    jpeg: bytes
    encoding: Encoding
    stream: str | None


@dataclass(frozen=True)
class PictureSources:
    catalog: Catalog
    stills: Stills
    events: EventLog
    alerts: AlertLog
    alert_files: AlertFiles
    history: History
    images: ExampleImages
    encoder: RemoteEncoder

    async def picture(self, source: Source, query: Query | None = None) -> Picture:
        """With a query, a stream is taken as its view that shows that best."""
        if sum(map(bool, (source.file or source.stream, source.alert, source.scene))) != 1:
            raise InvalidError("send a picture file, or name one stream, alert or scene")
        file, stream, encoding = source.file, source.stream, None
        if source.alert:
            file, encoding, stream = await self._of_alert(source.alert)
        elif source.scene:
            file, encoding, stream = await self._of_scene(source.scene)
        elif stream and not file:
            file = await self._still(stream)
            encoding = await self.live_encoding(stream, query) if query else None
        jpeg = await self.images.shrink(file)
        encoding = encoding or (await self.encoder.encode([jpeg]))[0]
        origin = source.alert or source.scene or hashlib.sha256(jpeg).hexdigest()
        return Picture(origin, jpeg, encoding, stream)

    async def live_encoding(self, stream: str, query: Query) -> Encoding | None:
        views = await self.events.views(stream)
        return views[likeliest(query, views)] if views else None

    async def _of_alert(self, alert_id: str) -> tuple[bytes, Encoding | None, str]:
        alert = await self.alerts.get(alert_id)
        if not (picture := await self.alert_files.picture(alert_id)):
            raise ConflictError("this alert has no picture: it has expired, or is not stored yet")
        return picture, await self.alert_files.encoding(alert_id), alert.stream

    async def _of_scene(self, name: str) -> tuple[bytes, Encoding, str]:
        scene = await self.history.scene(name)
        if not (picture := await self.history.thumbnail(name)):
            raise ConflictError("no picture was kept of this scene")
        return picture, scene.encoding, scene.stream

    async def _still(self, stream: str) -> bytes:
        (await self.catalog.read()).stream(stream)
        if jpeg := await self.stills.of(stream, KEPT_SIDE):
            return jpeg
        raise ConflictError(f"'{stream}' is not live, and so has no picture now")
