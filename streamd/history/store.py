"""Where scenes are kept: a LanceDB folder or bucket, with tables for each model used."""

import hashlib
from collections.abc import Sequence
from datetime import timedelta

import lancedb
import numpy as np

from streamd.core.scenes import Coverage, Period, Scene, Times
from streamd.history import rows
from streamd.history.migration import migrate
from streamd.history.reader import SceneReader
from streamd.history.table import Table, among
from streamd.history.tables import ModelTables
from streamd.settings import Settings

KINDS = ("recent", "archive", "watches")

_FILE_ROWS = {"recent": 128, "archive": 16_000, "watches": 1_024}
_INDEX_CACHE = 768 * 2**20  # Filled only by searches. A million scenes take 540 MB.
_METADATA_CACHE = 8 * 2**20  # Every write adds to it.


def connect(settings: Settings) -> lancedb.DBConnection:
    session = lancedb.Session(
        index_cache_size_bytes=_INDEX_CACHE, metadata_cache_size_bytes=_METADATA_CACHE
    )
    if settings.history_url:  # Another server may be the one that writes.
        url = settings.history_url.get_secret_value()
        return lancedb.connect(url, read_consistency_interval=timedelta(0), session=session)
    return lancedb.connect(settings.data_dir / "history", session=session)


def table_names(database: lancedb.DBConnection) -> list[str]:
    return [name for name in database.list_tables() if name.partition("-")[0] in KINDS]


class Store:
    """Only the present model's scenes are searched, but all expire and can be erased.

    Every method blocks, and any thread may call it.
    """

    def __init__(self, settings: Settings, dimensions: int) -> None:
        database = connect(settings)
        names = table_names(database)
        scene = rows.scene_schema(dimensions)
        schemas = dict(zip(KINDS, (scene, scene, rows.WATCHES), strict=True))

        def table(kind: str, digest: str) -> Table:
            if (name := f"{kind}-{digest}") in names:
                found = database.open_table(name)
                migrate(found)
            else:
                found = database.create_table(name, schema=schemas[kind], exist_ok=True)
            return Table(found, _FILE_ROWS[kind], is_shared=settings.history_url is not None)

        own = hashlib.sha256(settings.model.encode()).hexdigest()[:8]
        digests = dict.fromkeys([own, *(name.partition("-")[2] for name in names)])
        self._model_tables = [
            ModelTables(*(table(kind, digest) for kind in KINDS)) for digest in digests
        ]
        self.own = self._model_tables[0]

    def view(self, scenes: Sequence[Scene] = (), watches: Sequence[Coverage] = ()) -> SceneReader:
        return SceneReader(self.own, scenes, watches)

    def thumbnail(self, scene_id: int) -> bytes | None:
        for table in (self.own.recent, self.own.archive):
            if len(found := table.read(["thumbnail"], among([scene_id]))):
                webp: bytes | None = found["thumbnail"][0].as_py()
                return webp
        return None

    def erase(self, period: Period, at_once: bool = True) -> None:
        for model_tables in self._model_tables:
            model_tables.erase(period, at_once)

    def size(self) -> int:
        return sum(table.size for model_tables in self._model_tables for table in model_tables)

    def starts(self) -> Times:
        tables = [
            table
            for model_tables in self._model_tables
            for table in (model_tables.recent, model_tables.archive)
        ]
        return np.concatenate([table.read(["started"])["started"].to_numpy() for table in tables])
