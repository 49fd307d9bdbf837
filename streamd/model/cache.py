"""Embeddings of pictures seen before, so that a second pass over a recording takes seconds."""

import hashlib
import sqlite3
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from streamd.core.sample import Floats
from streamd.errors import UnavailableError

Pictures = NDArray[np.uint8]

CAPACITY = 200_000
"""Embeddings kept: about 400 MB at 768 dimensions."""

LOCK_TIMEOUT = 60.0


class EmbeddingCache:
    """Keyed by model and pixels. When it is full the oldest go. Processes may share one file."""

    def __init__(self, path: Path, model: str, capacity: int = CAPACITY) -> None:
        self._path = path
        self._model = model
        self._capacity = capacity
        self._lock = threading.Lock()
        with self._faults_named():
            path.parent.mkdir(parents=True, exist_ok=True)
            self._database = sqlite3.connect(path, timeout=LOCK_TIMEOUT, check_same_thread=False)
            # Waiting for the disk would cost more than embedding a lost row again.
            self._database.execute("PRAGMA synchronous = OFF")
            self._database.execute(
                "CREATE TABLE IF NOT EXISTS embeddings (id INTEGER PRIMARY KEY,"
                " model TEXT NOT NULL, picture BLOB NOT NULL, embedding BLOB NOT NULL,"
                " UNIQUE (model, picture))"
            )

    def embed(self, pictures: Pictures, compute: Callable[[Pictures], Floats]) -> Floats:
        """One row a picture, rounded through float16. `compute` sees only the new pictures."""
        if not len(pictures):
            return compute(pictures)
        digests = [_digest(picture) for picture in pictures]
        known = self._read(digests)
        new = {digest: row for row, digest in enumerate(digests) if digest not in known}
        if new:
            embeddings = compute(pictures[list(new.values())]).astype(np.float16)
            computed = dict(zip(new, (each.tobytes() for each in embeddings), strict=True))
            self._write(computed)
            known |= computed
        rows = [np.frombuffer(known[digest], np.float16) for digest in digests]
        return np.stack(rows).astype(np.float32)

    def close(self) -> None:
        self._database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _read(self, digests: list[bytes]) -> dict[bytes, bytes]:
        select = "SELECT picture, embedding FROM embeddings WHERE model = ? AND picture = ?"
        known: dict[bytes, bytes] = {}
        with self._lock, self._faults_named():
            for digest in digests:
                known.update(self._database.execute(select, (self._model, digest)).fetchall())
        return known

    def _write(self, embeddings: dict[bytes, bytes]) -> None:
        with self._lock, self._faults_named(), self._database:
            self._database.executemany(
                "INSERT OR IGNORE INTO embeddings (model, picture, embedding) VALUES (?, ?, ?)",
                [(self._model, *row) for row in embeddings.items()],
            )
            self._database.execute(
                "DELETE FROM embeddings WHERE id <= (SELECT max(id) FROM embeddings) - ?",
                (self._capacity,),
            )

    @contextmanager
    def _faults_named(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            raise UnavailableError(
                f"Cannot use the embedding cache {self._path}: {error}. It is safe to delete."
            ) from error


def _digest(picture: Pictures) -> bytes:
    return hashlib.sha256(picture.tobytes()).digest()[:16]
