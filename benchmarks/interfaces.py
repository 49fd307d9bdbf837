"""Start-up, freshness and each interface's speed, on a small box's load: 8 streams, 2 busy."""

import tempfile
import time
from collections.abc import Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from statistics import median

from benchmarks import footage
from benchmarks.figures import Figure, milliseconds, p95
from benchmarks.studio import studio
from tests.support.daemon import Daemon

_COLOURS = ("red", "green", "blue", "white", "black")
_THINGS = ("van", "umbrella", "door left open", "bird on a fence")


def measure(minutes: float) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        started = time.monotonic()
        with Daemon(Path(folder)):
            yield "start to ready, model on disk", time.monotonic() - started, "s"

    with studio() as made, made.showing([footage.quiet(2)] * 6 + [footage.busy()] * 2) as names:
        daemon = made.daemon
        time.sleep(4)
        ages = made.look_ages(60 * minutes)
        yield "last look's age, p95 of all streams", p95(chain(*ages.values())), "s"
        yield "last look's age, p95 of the worst stream", max(map(p95, ages.values())), "s"

        queries = [f"a {colour} {thing}" for colour in _COLOURS for thing in _THINGS]
        for kind, rounds in (("new", 1), ("repeated", 5)):
            times = []
            for query in queries * rounds:
                times.append(milliseconds(partial(daemon.get, "/search", q=query)))
                time.sleep(0.3 / rounds)
            yield f"HTTP search, {kind} query, p95", p95(times), "ms"

        with daemon.websocket() as client:

            def zap(query: str) -> None:
                client.send(op="zap", id=query, query=query)
                client.expect(id=query)

            times = [milliseconds(partial(zap, query)) for query in queries]
            yield "websocket zap to first switch, repeated query, p95", p95(times), "ms"
        times = [milliseconds(partial(daemon.api.get, f"/streams/{name}/still")) for name in names]
        yield "HTTP still, median", median(times), "ms"
        for command in (["ls"], ["search", queries[0]], ["alerts"]):
            times = [milliseconds(partial(daemon.cli, *command)) for _ in range(7)]
            yield f"streamd {command[0]}, median", median(times), "ms"
