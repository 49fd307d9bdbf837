"""One model for all of a worker's streams, fed in batches."""

import itertools
import queue
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np

from streamd.core.sample import Encoding
from streamd_workers.decoding import Pixels

_SMOOTHING = 0.1


@dataclass(order=True, frozen=True)
class _Job:
    due: float
    number: int
    pixels: Pixels = field(compare=False)
    future: Future[Encoding] = field(compare=False)


class Batcher:
    """The picture that is due first goes first, so every picture's turn comes.

    A stream has one picture waiting at most, which bounds the line.
    """

    def __init__(
        self, encode: Callable[[Pixels], list[Encoding]], batch_size: int, lanes: int
    ) -> None:
        """`lanes` batches are encoded side by side. An error in the model is kept in `failure`."""
        self._encode, self._batch_size, self._lanes = encode, batch_size, lanes
        self._waiting: queue.PriorityQueue[_Job] = queue.PriorityQueue()
        self._numbers = itertools.count()
        self.failure: Exception | None = None
        self.core_seconds = 0.0
        """The CPU time that a picture takes."""
        self.per_second: float | None = None
        for _ in range(lanes):
            threading.Thread(target=self._run, name="encode", daemon=True).start()

    def submit(self, pixels: Pixels, due: float) -> Future[Encoding]:
        job = _Job(due, next(self._numbers), pixels, Future())
        self._waiting.put(job)
        return job.future

    def _run(self) -> None:
        while True:
            batch = self._next_batch()
            started, used = time.monotonic(), time.thread_time()
            try:
                encodings = self._encode(np.stack([job.pixels for job in batch]))
            except Exception as error:  # noqa: BLE001 (whatever it is, the worker must not run on)
                self.failure = error
                return
            self.core_seconds = (time.thread_time() - used) / len(batch)
            rate = self._lanes * len(batch) / (time.monotonic() - started)
            self.per_second = rate + ((self.per_second or rate) - rate) * (1 - _SMOOTHING)
            for job, encoding in zip(batch, encodings, strict=True):
                job.future.set_result(encoding)

    def _next_batch(self) -> list[_Job]:
        batch: list[_Job] = []
        with suppress(queue.Empty):
            while len(batch) < self._batch_size:
                job = self._waiting.get(block=not batch)
                if job.future.set_running_or_notify_cancel():
                    batch.append(job)
        return batch
