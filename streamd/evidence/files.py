"""Each alert's files in the evidence store."""

import re
from collections.abc import Mapping, Sequence
from typing import Literal

from streamd.core.codec import Signals, encoding_of, encoding_signals, pack, unpack
from streamd.core.sample import Encoding
from streamd.executor import BoundedExecutor
from streamd.store.evidence import Evidence

FOLDER = "alerts"
OF_ALERT = re.compile(rf"{FOLDER}/(\w+)/")

Shown = Literal["picture", "clip"]

NAMES = {"picture": "picture.jpg", "clip": "clip.mp4", "encoding": "signals.msgpack"}
_MOST_WAITING = 10_000


class AlertFiles:
    def __init__(self, store: Evidence, model: str) -> None:
        self._store, self._model = store, model
        self._threads = BoundedExecutor("evidence files", 4, _MOST_WAITING)

    async def read(self, alert_id: str, name: str) -> bytes | None:
        return await self._threads.run(self._store.read, _path(alert_id, name))

    async def write(self, alert_id: str, name: str, data: bytes) -> None:
        await self._threads.run(self._store.write, _path(alert_id, name), data)

    async def remove(self, alert_id: str) -> None:
        await self._threads.run(self._store.remove, folder_of(alert_id))

    async def picture(self, alert_id: str) -> bytes | None:
        """As JPEG, from a moment after the alert fires. A stream that is down has none."""
        return await self.read(alert_id, "picture")

    async def encoding(self, alert_id: str) -> Encoding | None:
        """That of the view which showed the query best."""
        signals = await self._signals(alert_id)
        return encoding_of(signals["views"][signals["best"]]) if signals else None

    async def views(self, alert_id: str) -> dict[str, Encoding]:
        signals = await self._signals(alert_id)
        return {name: encoding_of(each) for name, each in signals.get("views", {}).items()}

    async def event(self, alert_id: str) -> list[Encoding]:
        """Views from other looks around the time at which it fired."""
        return list(map(encoding_of, (await self._signals(alert_id)).get("event", ())))

    def pack(self, best: str, views: Mapping[str, Encoding], event: Sequence[Encoding]) -> bytes:
        packed = {name: encoding_signals(each) for name, each in views.items()}
        others = list(map(encoding_signals, event))
        return pack({"model": self._model, "best": best, "views": packed, "event": others})

    async def _signals(self, alert_id: str) -> Signals:
        """Those of the picture, unless they have expired or another model made them."""
        data = await self.read(alert_id, "encoding")
        signals: Signals = unpack(data) if data else {}
        return signals if signals.get("model") == self._model else {}


def folder_of(alert_id: str) -> str:
    return f"{FOLDER}/{alert_id}"


def _path(alert_id: str, name: str) -> str:
    return f"{folder_of(alert_id)}/{NAMES[name]}"
