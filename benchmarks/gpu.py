"""1,000 streams on a CUDA machine, a tenth of them busy, from paced files."""

import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks import footage
from benchmarks.figures import CACHE, CpuMeter, Figure, family, p95
from benchmarks.studio import Studio
from streamd.demo.slideshow import PHOTOS, frames
from streamd.model.weights import DEFAULT_MODEL
from tests.support.daemon import Daemon
from tests.support.waiting import wait_for

STREAMS = 1_000


def measure(minutes: float) -> Iterator[Figure]:
    from streamd.model.towers import PictureTower

    on_gpu, on_cpu = PictureTower(DEFAULT_MODEL, "cuda"), PictureTower(DEFAULT_MODEL, "cpu")
    scenes = [(path.stem, 1) for path in PHOTOS.glob("*.jpg")]
    pictures = np.stack(list(frames(scenes, (on_gpu.size,) * 2, 1)))
    agreement = (on_gpu.embed(pictures) * on_cpu.embed(pictures))[:, 0].sum(axis=1).min()
    yield "lowest cosine between a GPU embedding and the CPU's", float(agreement), ""

    films = footage.busy().path, footage.quiet(2).path
    with (
        tempfile.TemporaryDirectory() as folder,
        Daemon(Path(folder), "--device", "cuda", STREAMD_MEDIA_DIRS=CACHE) as daemon,
    ):
        for number in range(STREAMS):
            daemon.add(f"camera-{number}", films[number % 10 > 0])
            time.sleep(40 / STREAMS)  # So that their events, and keyframes, do not come at once.
        wait_for(
            lambda: all(each["state"] == "live" for each in daemon.get("/streams")["streams"]), 300
        )
        meter = CpuMeter(family(daemon.process.pid))
        ages = Studio(daemon, None).look_ages(60 * minutes)
        yield (
            f"{STREAMS:,} streams: last look's age, p95",
            p95(np.concatenate([*ages.values()])),
            "s",
        )
        yield f"{STREAMS:,} streams: all processes", meter.cores(), "cores"
