"""Keep the evidence store within its age and its size, by removing the oldest files first."""

import asyncio
import logging
import time
from collections import defaultdict
from collections.abc import Collection, Iterable
from contextlib import suppress

from streamd.evidence.files import FOLDER
from streamd.scheduler.persistence import forever
from streamd.settings import Settings
from streamd.store.alert_notes import AlertNotes
from streamd.store.evidence import Evidence, File

THUMBNAILS = "thumbnails"

_SWEEP_SECONDS = 600.0
_LEAST_PAUSE = 2.0
_HEADROOM = 0.05  # Freed beyond what is needed, so that the next alert brings no further sweep.

log = logging.getLogger(__name__)


def expired(
    files: Iterable[File], starred: Collection[str], oldest: float, most_bytes: float
) -> dict[str, int]:
    """The alerts' folders and the thumbnails that must go, with their sizes."""
    total = 0
    removable: defaultdict[str, list[File]] = defaultdict(list)
    for file in files:
        total += file.size
        match file.path.split("/"):
            case [folder, alert_id, _] if folder == FOLDER and alert_id not in starred:
                removable[f"{folder}/{alert_id}"].append(file)
            case [folder, *_] if folder == THUMBNAILS:
                removable[file.path].append(file)
    excess = total - (1 - _HEADROOM) * most_bytes if total > most_bytes else 0
    written = {path: min(file.written_at for file in each) for path, each in removable.items()}
    going = {}
    for path in sorted(written, key=written.__getitem__):
        if excess > 0 or (written[path] < oldest and path.startswith(FOLDER)):
            going[path] = sum(file.size for file in removable[path])
            excess -= going[path]
    return going


class Retention:
    def __init__(self, store: Evidence, notes: AlertNotes, settings: Settings) -> None:
        self._store, self._notes = store, notes
        self._seconds, self._most_bytes = (
            settings.evidence_days * 86_400,
            settings.evidence_gb * 1e9,
        )
        self._room = self._most_bytes
        self._full = asyncio.Event()

    async def run(self) -> None:
        await forever(self._sweep_and_wait)

    def count(self, written: int) -> None:
        self._room -= written
        if self._room < 0:
            self._full.set()

    async def sweep(self) -> None:
        self._full.clear()
        self._room = self._most_bytes
        files = await asyncio.to_thread(self._store.files)
        starred = set(await self._notes.starred())
        limits = time.time() - self._seconds, self._most_bytes
        going = await asyncio.to_thread(expired, files, starred, *limits)
        for path in going:
            folder, _, alert_id = path.partition("/")
            if folder == FOLDER and not await self._notes.forget_files(alert_id):
                continue
            await asyncio.to_thread(self._store.remove, path)
        used = sum(file.size for file in files) - sum(going.values())
        self._room -= used
        if used > self._most_bytes:
            log.warning(
                "Starred alerts and examples alone fill the evidence store, so new alerts keep no "
                "picture or clip: raise evidence_gb, or unstar some"
            )

    async def _sweep_and_wait(self) -> None:
        try:
            await self.sweep()
        except OSError as error:
            log.warning("The evidence store cannot be swept: %s", error)
        await asyncio.sleep(_LEAST_PAUSE)
        with suppress(TimeoutError):
            async with asyncio.timeout(min(_SWEEP_SECONDS, self._seconds / 10)):
                await self._full.wait()
