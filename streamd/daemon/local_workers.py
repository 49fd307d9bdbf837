"""The worker processes that `serve` runs on its own machine."""

import json
import logging
import os
import subprocess
import sys
import time

from streamd.daemon.sizing import devices
from streamd.errors import UnavailableError
from streamd.machine import gpu_bytes, usable_cores
from streamd.settings import Settings

_STOPPING_SECONDS = 5.0
_STEADY_SECONDS = 20.0
_RETRY_SECONDS = (0.0, 0.0, 0.0, 1.0, 2.0, 4.0, 8.0)
"""After each exit in a row. A stream that crashes its worker is set aside before any wait."""

log = logging.getLogger(__name__)


class LocalWorker:
    """Started again whenever it exits, more slowly if it keeps doing so."""

    def __init__(self, environment: dict[str, str], cores: int) -> None:
        self._environment, self._cores = environment, cores
        self._process: subprocess.Popen[bytes] | None = None
        self._start_at, self._exits = 0.0, 0

    def tend(self) -> None:
        now = time.monotonic()
        if self._process and (status := self._process.poll()) is not None:
            steady = now - self._start_at > _STEADY_SECONDS
            self._exits = 0 if steady else min(self._exits + 1, len(_RETRY_SECONDS) - 1)
            log.error("A worker exited with status %d, and is started again", status)
            self.wait()
            self._process, self._start_at = None, now + _RETRY_SECONDS[self._exits]
        if self._process is None and now >= self._start_at:
            self._start_at = now
            self._process = subprocess.Popen(
                [
                    sys.executable,
                    "-P",
                    "-m",
                    "streamd",
                    "worker",
                    "--supervised",
                    f"--cores={self._cores}",
                ],
                env=self._environment,
                stdin=subprocess.PIPE,
                start_new_session=True,
            )

    def stop(self) -> None:
        if self._process:
            self._process.terminate()

    def wait(self) -> None:
        if self._process:
            try:
                self._process.communicate(timeout=_STOPPING_SECONDS)
            except subprocess.TimeoutExpired:
                self._process.kill()
                self._process.communicate()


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
