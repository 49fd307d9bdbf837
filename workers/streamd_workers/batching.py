"""One model for all of a worker's streams, fed in batches."""

import queue
import threading
from collections.abc import Callable
from concurrent.futures import Future

import numpy as np

from streamd.core.sample import Encoding
from streamd_workers.decoding import Pixels


class Batcher:
    """Each stream waits for its one picture, so the line is short and none can starve."""

    def __init__(
        self, encode: Callable[[Pixels], list[Encoding]], batch_size: int, lanes: int
    ) -> None:
        """`lanes` batches are encoded side by side. An error in the model is kept in `failure`."""
        self._encode = encode
        self._batch_size = batch_size
        self._waiting: queue.SimpleQueue[tuple[Pixels, Future[Encoding]]] = queue.SimpleQueue()
        self.failure: RuntimeError | None = None
        for _ in range(lanes):
            threading.Thread(target=self._run, name="encode", daemon=True).start()

    def submit(self, pixels: Pixels) -> Future[Encoding]:
        future: Future[Encoding] = Future()
        self._waiting.put((pixels, future))
        return future

    def _run(self) -> None:
        while True:
            batch = [self._waiting.get()]
            try:
                while len(batch) < self._batch_size:
                    batch.append(self._waiting.get_nowait())
            except queue.Empty:
                pass
            batch = [each for each in batch if each[1].set_running_or_notify_cancel()]
            if not batch:
                continue
            try:
                encodings = self._encode(np.stack([pixels for pixels, _ in batch]))
            except RuntimeError as error:  # As torch reports a lost or full device.
                self.failure = error
                for _, future in batch:
                    future.set_exception(error)
                return
            for (_, future), encoding in zip(batch, encodings, strict=True):
                future.set_result(encoding)
