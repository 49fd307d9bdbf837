"""Have a worker encode pictures, since a server holds only the text model."""

from collections.abc import Sequence

from streamd.core.codec import unpack_encoding
from streamd.core.sample import Encoding
from streamd.errors import UnavailableError
from streamd.store.catalog import Catalog
from streamd.store.worker_client import WorkerClient

_AT_ONCE = 16
_SECONDS = 60.0


class RemoteEncoder:
    def __init__(self, workers: WorkerClient, catalog: Catalog) -> None:
        self._workers, self._catalog = workers, catalog

    async def encode(self, pictures: Sequence[bytes]) -> list[Encoding]:
        """Each is a JPEG or PNG of a stream's size or less. The least busy worker does it."""
        encodings: list[Encoding] = []
        for start in range(0, len(pictures), _AT_ONCE):
            if not (workers := await self._catalog.workers()):
                raise UnavailableError("no worker is running yet, and only one can see pictures")
            idlest = min(workers.values(), key=lambda worker: (worker.behind, worker.streams))
            request = {"op": "encode", "pictures": list(pictures[start : start + _AT_ONCE])}
            answer = await self._workers.ask(idlest.name, request, _SECONDS)
            if "error" in answer:
                raise UnavailableError(answer["error"])
            encodings += map(unpack_encoding, answer["encodings"])
        return encodings
