"""The tables that hold one model's scenes. Every method blocks.

A scene is first written to a small table, every few seconds while it lasts. Later it moves, with
many others, to the archive, which is indexed and so is costly to change.
"""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace

import pyarrow as pa

from streamd.core.scenes import Coverage, Period, Scenes
from streamd.history import rows
from streamd.history.table import Table, among, during
from streamd.history.write_buffer import Batch, new_id

MOST_RECENT = 1_000
"""Finished scenes that may gather before they move to the archive."""

FEWEST_INDEXED = 10_000
"""Up to this many scenes, reading them all is about as quick as an index, and exact."""

_SETTLING_SECONDS = 60.0  # A scene that began after that list was made may be dated before it.


@dataclass(frozen=True)
class ModelTables:
    recent: Table
    archive: Table
    watches: Table

    def __iter__(self) -> Iterator[Table]:
        return iter((self.recent, self.archive, self.watches))

    def write(self, batch: Batch) -> None:
        if batch.new_scenes:
            self.recent.add(rows.scene_rows(Scenes.stack(batch.new_scenes), batch.thumbnails))
        if batch.grown_scenes:
            grown = rows.scene_rows(Scenes.stack(batch.grown_scenes), {})
            self.recent.update(grown.select(["id", "ended", "novelty"]))
        self.watches.add(rows.watch_rows(batch.new_watches))
        self.watches.update(rows.watch_rows(batch.grown_watches).select(["id", "ended"]))

    def watched(self, period: Period) -> list[Coverage]:
        found = self.watches.read(rows.WATCHES.names, during(period))
        return [Coverage(**each) for each in found.to_pylist()]

    def keep_up(self, unfinished: Collection[int], at: float) -> None:
        """Archive what has gathered, but for the scenes that were `unfinished` at that time."""
        where = f"ended < {at - _SETTLING_SECONDS} AND NOT ({among(unfinished)})"
        if self.recent.count(where) >= MOST_RECENT:
            moving = self.recent.read(self.recent.schema.names, where).sort_by("started")
            self.archive.add(moving)
            self.recent.delete(among(moving["id"].to_pylist()))
        if self.archive.count() > FEWEST_INDEXED:
            self.archive.index()
        self._tidy()

    def erase(self, period: Period, at_once: bool) -> None:
        """All the time that those scenes stood for is then a gap, even outside the period."""
        where, columns = during(period), ["stream", "started", "ended"]
        tables = self.recent, self.archive
        grouped = pa.concat_tables(each.read(columns, where) for each in tables).group_by("stream")
        extents = {
            each["stream"]: (each["started_min"], each["ended_max"])
            for each in grouped.aggregate([("started", "min"), ("ended", "max")]).to_pylist()
        }
        if touched := self.watched(period):
            kept = [part for each in touched for part in _outside(each, period, extents)]
            self.watches.delete(among([each.id for each in touched]))
            self.watches.add(rows.watch_rows(kept))
        for table in tables:
            table.delete(where, at_once)
        self._tidy()

    def _tidy(self) -> None:
        for table in self:
            table.tidy()


def _outside(
    watch: Coverage, period: Period, extents: Mapping[str, tuple[float, float]]
) -> Iterator[Coverage]:
    """The later part keeps the id, under which it may still be growing."""
    first, last = extents.get(watch.stream, (period.since, period.until))
    first, last = min(first, period.since), max(last, period.until)
    if watch.started < first:
        yield replace(watch, id=new_id(), ended=first)
    if watch.ended > last:
        yield replace(watch, started=last)
