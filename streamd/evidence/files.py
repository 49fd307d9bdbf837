"""Each alert's files in the evidence store."""

import asyncio
import re
from concurrent.futures import ThreadPoolExecutor
from typing import Literal

from streamd.core.codec import encoding_of, encoding_signals, pack, unpack
from streamd.core.sample import Encoding
from streamd.store.evidence import Evidence

FOLDER = "alerts"
OF_ALERT = re.compile(rf"{FOLDER}/(\w+)/")

Shown = Literal["picture", "clip"]

NAMES = {"picture": "picture.jpg", "clip": "clip.mp4", "encoding": "signals.msgpack"}


class AlertFiles:
    def __init__(self, store: Evidence, model: str) -> None:
        self._store, self._model = store, model
        # Its own threads: a slow store must not hold up the loop's, which also look up hosts.
        self._threads = ThreadPoolExecutor(4, "evidence")

    async def read(self, alert_id: str, name: str) -> bytes | None:
        return await asyncio.wrap_future(
            self._threads.submit(self._store.read, _path(alert_id, name))
        )

    async def write(self, alert_id: str, name: str, data: bytes) -> None:
        await asyncio.wrap_future(
            self._threads.submit(self._store.write, _path(alert_id, name), data)
        )

    async def remove(self, alert_id: str) -> None:
        await asyncio.wrap_future(self._threads.submit(self._store.remove, folder_of(alert_id)))

    async def picture(self, alert_id: str) -> bytes | None:
        """As JPEG, from a moment after the alert fires. A stream that is down has none."""
        return await self.read(alert_id, "picture")

    async def encoding(self, alert_id: str) -> Encoding | None:
        """That of the picture, unless it has expired or another model made it."""
        if not (data := await self.read(alert_id, "encoding")):
            return None
        signals = unpack(data)
        return encoding_of(signals) if signals["model"] == self._model else None

    def pack(self, encoding: Encoding) -> bytes:
        return pack(encoding_signals(encoding) | {"model": self._model})


def folder_of(alert_id: str) -> str:
    return f"{FOLDER}/{alert_id}"


def _path(alert_id: str, name: str) -> str:
    return f"{folder_of(alert_id)}/{NAMES[name]}"
