"""What recording 1080p costs, and how quickly it is found, played and saved."""

import os
import statistics
import tempfile
import time
from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import psutil

from benchmarks import footage
from benchmarks.figures import CpuMeter, Figure, megabytes, milliseconds
from streamd.packets.ring import Ring
from streamd.recording.segments import Segment, folder_of, rows_of
from streamd.recording.store import SegmentStore
from streamd.records.alerts import moment
from streamd.records.streams import Stream
from streamd.settings import Settings
from streamd.sources import Bookmark, recorded
from streamd.store.connection import connect
from streamd_workers.recording.recorders import Recorders
from streamd_workers.recording.writer import SegmentWriter
from tests.dashboard.browser import Tab, chromium
from tests.support.daemon import Daemon
from tests.support.fleet import private_url
from tests.support.waiting import wait_for

_STREAMS = 10
_DAY = 86_400
_ROUNDS = 9
_LINKS_A_FILE = 50_000  # File systems allow only so many.

_CLICK = """async (tile) => {
  const began = performance.now();
  tile.click();
  const isMoving = () => document.querySelector(".recorded video:not([hidden])")?.currentTime > 0;
  while (!isMoving()) await new Promise(requestAnimationFrame);
  return performance.now() - began;
}"""


def measure(minutes: float) -> Iterator[Figure]:
    film = footage.quiet(2).path
    with tempfile.TemporaryDirectory() as name:
        folder, store = Path(name), SegmentStore(f"{name}/data")
        limits = {"STREAMD_RECORDING_GB": 10**6, "STREAMD_MEDIA_DIRS": film.parent}
        with Daemon(folder, "--workers", "1", **limits) as daemon:
            yield "record: all, a 1080p stream", _cores(daemon, film, 60 * minutes), "cores"
            daemon.stop()
            sample = rows_of(store.table(folder_of("0")))[1]
            fill = partial(
                _fill, folder / "data/recording", sample, store.read(folder_of("0"), sample)
            )
            end = round(time.time())
            fill("day", end - 3 * _DAY // 2, _DAY * 3 // 2, step=4)
            fill("dense", end - 3 * _DAY // 2, _DAY * 3 // 2, step=0.4)
            fill("porch", end - 15 * _DAY, 15 * _DAY, step=4)
            daemon.start()
            yield from _timelines(daemon, end - 3 * _DAY // 2)
            yield from _saving(daemon, end - _DAY)
            daemon.add("porch", film, record="all")
            yield "from a click on a hit to moving video, 15 days stored", _click(daemon), "ms"


def _cores(daemon: Daemon, film: Path, seconds: float) -> float:
    """Of a worker's recorders, with rings that are fed at the video's own pace."""
    packets = [each for each in recorded(film) if each[1].time < seconds]
    readers = {
        name: SimpleNamespace(
            stream=Stream(name=name, url=str(film), record="all"),
            ring=Ring(packets[0][0]),
            sampler=None,
            bookmark=Bookmark(),
            large=SimpleNamespace(is_coming=False),
            want_large=lambda: None,
        )
        for name in map(str, range(_STREAMS))
    }
    with closing(connect(private_url(daemon))) as client:
        writer = SegmentWriter(Settings(data_dir=daemon.folder / "data"), client)
        recorders = Recorders(readers, writer)
        recorders.start()
        wait_for(lambda: writer.store_id)
        began, used = time.monotonic(), time.process_time()
        for _, packet in packets:
            time.sleep(max(0, began + packet.time - time.monotonic()))
            for reader in readers.values():
                reader.ring.append(packet)
        recorders.finish(time.monotonic() + 60)
    return (time.process_time() - used) / packets[-1][1].time / _STREAMS


def _fill(
    root: Path, sample: Segment, data: bytes, stream: str, start: float, seconds: float, step: float
) -> None:
    """With hard links to one real segment, so that weeks of 1080p take no room."""
    for number in range(round(seconds / step)):
        segment = sample._replace(start=start + number * step, end=start + (number + 1) * step)
        path = root / segment.path(folder_of(stream))
        path.parent.mkdir(parents=True, exist_ok=True)
        if number % _LINKS_A_FILE == 0:
            (original := path).write_bytes(data)
        else:
            os.link(original, path)


def _timelines(daemon: Daemon, since: float) -> Iterator[Figure]:
    daemon.get(
        "/recording/usage"
    )  # The server has then been through its store, as after any start.
    names = {
        "day": "21,600 segments",
        "dense": "10 times as many in it",
        "porch": "10 times as many days stored",
    }
    for stream, label in names.items():
        ask = partial(daemon.get, f"/streams/{stream}/recording/spans", **_period(since, _DAY))
        yield (
            f"a day's timeline, {label}",
            statistics.median(milliseconds(ask) for _ in range(_ROUNDS)),
            "ms",
        )


def _saving(daemon: Daemon, since: float) -> Iterator[Figure]:
    def download() -> None:
        with daemon.api.stream(
            "GET", "/streams/porch/recording", params=_period(since, 600)
        ) as reply:
            deque(reply.raise_for_status().iter_raw(), maxlen=0)

    server = [psutil.Process(daemon.process.pid)]
    before = peak = megabytes(server)
    began, meter = time.monotonic(), CpuMeter(server)
    with ThreadPoolExecutor(1) as thread:
        saving = thread.submit(download)
        while not wait([saving], 0.05).done:
            peak = max(peak, megabytes(server))
        saving.result()
    seconds = time.monotonic() - began
    yield "saving 10 minutes of 1080p", seconds, "s"
    yield "saving 10 minutes of 1080p, the server's CPU time", meter.cores() * seconds, "s"
    yield "saving 10 minutes of 1080p, growth of the server's memory", peak - before, "MB"


def _click(daemon: Daemon) -> float:
    def is_kept() -> bool:
        hits = daemon.get("/history", q="a cat", stream="porch")["results"]
        return (
            hits
            and daemon.get("/streams/porch/recording/spans", since=hits[0]["ended_at"])["recorded"]
        )

    wait_for(is_kept, 300)
    daemon.api.patch("/streams/porch", json={"paused": True})
    times = []
    with chromium() as browser, closing(Tab(browser, daemon)) as tab:
        for _ in range(_ROUNDS):
            tile = tab.open(view="history", q="a cat").locator(".results .tile").first
            times.append(tile.evaluate(_CLICK))
    return statistics.median(times)


def _period(since: float, seconds: float) -> dict[str, str]:
    return {"since": moment(since).isoformat(), "until": moment(since + seconds).isoformat()}
