"""The bytes that a stream costs Redis: on the network, on its disk and in its memory."""

import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from benchmarks.figures import Figure
from streamd.sampling.gate import OLDEST_ENCODING
from streamd.store import keys
from streamd.store.connection import Client, connect
from tests.support.daemon import Daemon
from tests.support.fleet import private_url, wait_until_live
from tests.support.videos import write_video

_SETTLING_SECONDS = 8
_COUNTERS = {
    "sent to Redis": "total_net_input_bytes",
    "added to the append-only file": "aof_current_size",
}


def measure(minutes: float) -> Iterator[Figure]:
    """What an idle daemon costs is taken off."""
    with (
        tempfile.TemporaryDirectory() as name,
        Daemon(folder := Path(name), "--workers", "1") as daemon,
        closing(connect(private_url(daemon))) as client,
    ):
        scenes = [(photo, 10) for photo in ("cat", "rocket", "coffee", "astronaut")]
        loads = {
            "quiet": (8, write_video(folder / "quiet.mp4", [("coffee", 10)])),
            "busy": (2, write_video(folder / "busy.mp4", scenes, pan=True)),
        }
        daemon.add("first", loads["quiet"][1])
        wait_until_live(daemon, 1)
        daemon.clear()
        idle = _rates(client, 5)
        yield "idle, one server and one worker: sent to Redis", idle["sent to Redis"], "B/s"
        for kind, (count, video) in loads.items():
            for number in range(count):
                daemon.add(f"camera-{number:04}", video)
            wait_until_live(daemon, count)
            time.sleep(_SETTLING_SECONDS)
            # A still scene is encoded again once a minute.
            rates = _rates(client, minutes * (OLDEST_ENCODING if kind == "quiet" else 20))
            yield f"a {kind} stream: samples", rates["samples"] / count, "a second"
            for label in _COUNTERS:
                yield f"a {kind} stream: {label}", (rates[label] - idle[label]) / count, "B/s"
            yield f"a {kind} stream: read by each server", rates["sample bytes"] / count, "B/s"
            yield f"a {kind} stream: Redis's memory", _stream_bytes(client) / count, "B"
            events = client.memory_usage(keys.EVENTS, samples=0) / client.xlen(keys.EVENTS)
            yield f"the full event log of {kind} streams", events * keys.MOST_EVENTS / 1e6, "MB"
            daemon.clear()
            client.xtrim(keys.EVENTS, 0, approximate=False)


def _rates(client: Client, seconds: float) -> dict[str, float]:
    def totals() -> Counter[str]:
        info = client.info()
        counted = {label: info[field] for label, field in _COUNTERS.items()}
        samples = [fields.get(b"sample", b"") for _, fields in client.xrange(keys.EVENTS)]
        return Counter(counted | {"samples": len(samples), "sample bytes": sum(map(len, samples))})

    before, started = totals(), time.monotonic()
    time.sleep(seconds)
    after, took = totals(), time.monotonic() - started
    return {label: (after[label] - before[label]) / took for label in after}


def _stream_bytes(client: Client) -> int:
    names = set(client.scan_iter()) - {keys.EVENTS.encode()}
    return sum(client.memory_usage(name, samples=0) or 0 for name in names)
