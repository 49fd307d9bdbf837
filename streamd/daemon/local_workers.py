"""The worker processes that `serve` runs on its own machine."""

import json
import logging
import math
import os
import socket
import subprocess
import sys
import time
from contextlib import suppress

from streamd.daemon.sizing import devices
from streamd.errors import UnavailableError
from streamd.machine import gpu_bytes, usable_cores
from streamd.settings import Settings
from streamd.stalls import WakingClock

HUNG_SECONDS = 60.0
"""Without a sign of life. Longer than a Redis that does not answer can hold a worker up."""

_STOPPING_SECONDS = 5.0
_STEADY_SECONDS = 20.0
_RETRY_SECONDS = (0.0, 0.0, 0.0, 1.0, 2.0, 4.0, 8.0)
"""After each exit in a row. A stream that crashes its worker is set aside before any wait."""

log = logging.getLogger(__name__)


class LocalWorker:
    """Started again whenever it exits or hangs, more slowly if it keeps doing so."""

    def __init__(self, environment: dict[str, str], cores: int) -> None:
        self._environment, self._cores = environment, cores
        self._process: subprocess.Popen[bytes] | None = None
        self._line: socket.socket | None = None
        self._start_at, self._exits = 0.0, 0
        self._clock = WakingClock()
        self._heard_at = math.inf
        """Not before it has loaded the model, which may take any time."""

    def tend(self) -> None:
        self._kill_if_hung()
        now = time.monotonic()
        if self._process and (status := self._process.poll()) is not None:
            steady = now - self._start_at > _STEADY_SECONDS
            self._exits = 0 if steady else min(self._exits + 1, len(_RETRY_SECONDS) - 1)
            log.error("A worker exited with status %d, and is started again", status)
            self.wait()
            self._process, self._start_at = None, now + _RETRY_SECONDS[self._exits]
        if self._process is None and now >= self._start_at:
            self._start_at = now
            self._start()

    def stop(self) -> None:
        if self._process:
            self._process.terminate()

    def wait(self) -> None:
        if self._line:
            self._line.close()
        if self._process:
            try:
                self._process.wait(_STOPPING_SECONDS)
            except subprocess.TimeoutExpired:
                self._process.kill()
                self._process.wait()

    def _start(self) -> None:
        command = [sys.executable, "-P", "-m", "streamd", "worker", "--supervised"]
        self._line, its_end = socket.socketpair()
        self._heard_at = math.inf
        with its_end:
            for end in (self._line, its_end):
                end.setblocking(False)
            self._process = subprocess.Popen(
                [*command, f"--cores={self._cores}"],
                env=self._environment,
                stdin=its_end.fileno(),
                start_new_session=True,
            )

    def _kill_if_hung(self) -> None:
        now = self._clock.read()
        if self._process and self._line:
            with suppress(BlockingIOError):
                self._line.recv(4096)
                self._heard_at = now
            if now - self._heard_at > HUNG_SECONDS:
                log.error("A worker has given no sign of life for %.0f s", HUNG_SECONDS)
                self._process.kill()
                self._heard_at = math.inf


def plan_workers(settings: Settings, redis_url: str) -> list[LocalWorker]:
    gpus = [] if settings.device == "cpu" else gpu_bytes()
    chosen = devices(settings.device, settings.workers, usable_cores(), gpus)
    if missing := [each for each in chosen if each != "cpu" and int(each[5:]) >= len(gpus)]:
        raise UnavailableError(f"there is no device {missing[0]}: torch sees {len(gpus)} GPUs")
    inherited = {name: each for name, each in os.environ.items() if not name.startswith("STREAMD_")}
    # Passed here and not as arguments, which every user of the machine can read.
    environment = inherited | {
        "STREAMD_REDIS": redis_url,
        "STREAMD_DATA_DIR": str(settings.data_dir),
        "STREAMD_LOG_LEVEL": settings.log_level,
        "STREAMD_WORKER_TAGS": json.dumps(settings.worker_tags),
        "STREAMD_ONLY_TAGGED": str(settings.only_tagged),
    }
    cores = max(1, usable_cores() // max(1, len(chosen)))
    return [LocalWorker(environment | {"STREAMD_DEVICE": device}, cores) for device in chosen]
