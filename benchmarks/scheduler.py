"""The scheduler at scale, on recorded samples that are fed through real Redis."""

import asyncio
import json
import multiprocessing
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
import psutil
from websockets.asyncio.client import connect as connect_websocket

from benchmarks.figures import CpuMeter, Figure, family, milliseconds, p95
from benchmarks.footage import SUBJECTS
from streamd.core.sample import Encoding, Sample
from streamd.demo.slideshow import frames
from streamd.records.workers import WorkerInfo
from streamd.settings import Settings
from streamd.store.assignments import Assignments
from streamd.store.connection import connect
from streamd.store.reports import Report
from streamd.store.worker_store import WorkerStore
from tests.support.daemon import Daemon
from tests.support.waiting import wait_for

RULES, CLIENTS = 200, 500

_BACKGROUNDS = ("bricks", "grass", "galaxies")
_SAMPLES_A_SECOND = 700  # 1,000 busy streams at the default budget.
_CHANCE_OF_A_SUBJECT = 0.01
_SEARCHES = 1_000  # Over several of history's writes, which hold a few up.
_QUERIES = Path(__file__).parents[1] / "scripts" / "absent-queries.txt"


def measure(minutes: float) -> Iterator[Figure]:
    encodings = _record()
    with tempfile.TemporaryDirectory() as folder, Daemon(Path(folder), "--workers", "0") as daemon:
        with _fed(daemon, 1_000, encodings):
            yield from _interfaces(daemon, 1_000)
            yield from _rules_and_clients(daemon, 60 * minutes)
        for rule in daemon.get("/rules")["rules"]:
            daemon.api.delete(f"/rules/{rule['name']}")
        with _fed(daemon, 10_000, encodings):
            yield from _interfaces(daemon, 10_000)


def _record() -> list[Encoding]:
    from streamd.model.picture_encoder import PictureEncoder

    settings = Settings()
    encoder = PictureEncoder(settings.model, settings.data_dir)
    scenes = [(photo, 1) for photo in (*_BACKGROUNDS, *SUBJECTS)]
    return encoder.encode(np.stack(list(frames(scenes, (encoder.size,) * 2, 1)))[..., ::-1].copy())


@contextmanager
def _fed(daemon: Daemon, streams: int, encodings: list[Encoding]) -> Iterator[None]:
    lines = [f"#EXTINF:-1,s{number}\nrtsp://127.0.0.1:1/{number}" for number in range(streams)]
    daemon.post("/streams/import", text="\n".join(lines))
    url = next(word for word in daemon.log.split() if word.startswith("unix://"))
    feeder = multiprocessing.get_context("spawn").Process(
        target=_feed, args=(url, streams, encodings)
    )
    feeder.start()
    try:
        wait_for(
            lambda: len(daemon.get("/search", q="a van", limit=streams)["results"]) == streams, 120
        )
        time.sleep(2)
        yield
    finally:
        feeder.terminate()
        feeder.join()


def _feed(url: str, streams: int, encodings: list[Encoding]) -> None:
    """A worker with no cameras: it holds every stream, and publishes for each stream in turn."""
    worker_store = WorkerStore(connect(url), "recorded", Settings().pipeline)
    names, random = [f"s{number}" for number in range(streams)], np.random.default_rng(0)
    concepts = {f"concept {number}": 0.1 for number in range(8)}
    info = WorkerInfo(name=worker_store.worker, device="none", precision="fp32", streams=streams)
    Assignments(connect(url)).move(dict.fromkeys(names, worker_store.worker))
    started, renewed = time.monotonic(), 0.0
    for count in range(10**9):
        if time.monotonic() - renewed > 1:
            worker_store.renew(info)
            renewed = time.monotonic()
        number = count % streams
        shown = number % len(_BACKGROUNDS)
        if random.random() < _CHANCE_OF_A_SUBJECT:
            shown = random.integers(len(_BACKGROUNDS), len(encodings))
        time.sleep(max(0.0, started + count / _SAMPLES_A_SECOND - time.monotonic()))
        sample = Sample(names[number], time.monotonic(), time.time(), encodings[shown])
        worker_store.publish(
            Report(sample, concepts, worker_store.worker), [(concepts, 4)], depth=6
        )


def _interfaces(daemon: Daemon, streams: int) -> Iterator[Figure]:
    times = []
    for _ in range(_SEARCHES):
        times.append(milliseconds(partial(daemon.get, "/search", q="a van")))
        time.sleep(0.03)
    yield f"{streams:,} streams: search, query already encoded, p95", p95(times), "ms"
    times = [milliseconds(partial(daemon.api.get, "/streams")) for _ in range(5)]
    yield f"{streams:,} streams: HTTP list, median", median(times), "ms"
    times = [milliseconds(partial(daemon.cli, "ls")) for _ in range(3)]
    yield f"{streams:,} streams: streamd ls, median", median(times), "ms"


def _rules_and_clients(daemon: Daemon, seconds: float) -> Iterator[Figure]:
    absent = [line for line in _QUERIES.read_text().splitlines() if line and line[0] != "#"]
    queries = [*SUBJECTS.values(), *absent, *(f"{each} at night" for each in absent)][:RULES]
    for number, query in enumerate(queries):
        daemon.post("/rules", name=f"rule-{number}", query=query)
    processes = family(daemon.process.pid)
    cores, delays = asyncio.run(_listen(daemon, queries, processes, seconds))
    load = f"1,000 streams, {RULES} rules, {CLIENTS} clients"
    yield f"{load}: server and Redis", cores, "cores"
    yield f"{load}: sample to push, p95 of {len(delays):,}", p95(delays) * 1000, "ms"


async def _listen(
    daemon: Daemon, queries: list[str], processes: list[psutil.Process], seconds: float
) -> tuple[float, list[float]]:
    """Every client zaps one query and watches another. One in 25 also takes all rules' alerts."""
    delays: list[float] = []

    async def client(number: int) -> None:
        url = f"ws://127.0.0.1:{daemon.port}/api/v1/ws"
        async with connect_websocket(url, additional_headers=daemon.headers, proxy=None) as socket:
            for op, offset in (("zap", 0), ("watch", 1)):
                query = queries[(number + offset) % len(queries)]
                await socket.send(json.dumps({"op": op, "id": op, "query": query}))
            if number % 25 == 0:
                await socket.send(json.dumps({"op": "alerts", "id": "alerts"}))
            async for text in socket:
                if (message := json.loads(text)).get("state") == "firing":
                    shown = datetime.fromisoformat(message["started_at"]).timestamp()
                    delays.append(time.time() - shown)

    async with asyncio.TaskGroup() as group:
        clients = [group.create_task(client(number)) for number in range(CLIENTS)]
        await asyncio.sleep(8)
        delays.clear()
        meter = CpuMeter(processes)
        await asyncio.sleep(seconds)
        cores = meter.cores()
        for task in clients:
            task.cancel()
    return cores, delays
