"""Alerts on their way to a webhook, through a crash too, and the alert list as it grows."""

import tempfile
import time
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from statistics import median

import psutil

from benchmarks.figures import Figure, family, milliseconds, p95
from streamd.records.alerts import Alert
from streamd.store import keys
from streamd.store.alert_index import build_indexes
from streamd.store.connection import connect
from tests.support.daemon import Daemon
from tests.support.receivers import Call, Hook
from tests.support.videos import write_video
from tests.support.waiting import wait_for

STREAMS, RULES = 10, 100

_ANSWER_SECONDS = 0.02  # Slow enough for the kill to land in the middle.
_FILTERS = {
    "unfiltered": {},
    "by rule": {"rule": "rare"},
    "by stream": {"stream": "rare"},
    "by rule, stream and state": {"rule": "rare", "stream": "rare", "state": "resolved"},
}


def measure(minutes: float) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder, Daemon(Path(folder)) as daemon, Hook() as hook:
        yield from _list(daemon)
        video = write_video(daemon.folder / "cat.mp4", [("cat", 4)], keyframe_seconds=1)
        for number in range(STREAMS):
            daemon.add(f"s{number}", video)
        for number in range(STREAMS):
            daemon.wait_until(f"s{number}")
        daemon.post("/receivers", name="hook", webhook=hook.url)
        yield from _latency(daemon, hook, 20 * minutes)
        yield from _crash(daemon, hook)


def _latency(daemon: Daemon, hook: Hook, seconds: float) -> Iterator[Figure]:
    """Each new rule fires at once, on one stream."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        expected = len(hook.taken) + 2
        daemon.post("/rules", name="one", query="a cat", streams=["s0"], notify=["hook"])
        hook.wait_for(expected - 1)
        daemon.api.delete("/rules/one")
        hook.wait_for(expected)
    firing = [call for call in hook.taken if call.json["state"] == "firing"]
    delays = [call.at - _raised_at(call) for call in firing]
    yield f"alert to webhook, p95 of {len(delays)}", p95(delays) * 1000, "ms"


def _raised_at(call: Call) -> float:
    return Alert.model_construct(id=call.json["alert_id"]).raised_at


def _crash(daemon: Daemon, hook: Hook) -> Iterator[Figure]:
    def pause(paused: bool) -> None:
        for number in range(STREAMS):
            daemon.api.patch(f"/streams/s{number}", json={"paused": paused}).raise_for_status()

    def delivered() -> set[str]:
        return {call.json["alert_id"] for call in hook.taken}

    pause(True)
    wait_for(lambda: not daemon.get("/search", q="a cat")["results"])
    for number in range(RULES):
        daemon.post("/rules", name=f"rule-{number}", query="a cat", notify=["hook"])
    hook.calls.clear()
    hook.answer = lambda _: time.sleep(_ANSWER_SECONDS) or 200
    hook.answering.clear()
    pause(False)
    wanted = STREAMS * RULES
    firing = partial(daemon.get, "/alerts", state="firing", limit=wanted)
    wait_for(lambda: time.sleep(0.2) or len(firing()["alerts"]) == wanted)
    raised = {alert["id"] for alert in firing()["alerts"]}
    hook.answering.set()
    hook.wait_for(wanted // 3)
    for process in (processes := family(daemon.process.pid)):
        process.kill()
    psutil.wait_procs(processes, 5)
    load = f"{wanted:,} alerts, kill -9 of server, workers and Redis"
    yield f"{load}: delivered before it", len(delivered()), "alerts"
    daemon.start()
    try:
        wait_for(lambda: raised <= delivered())
    finally:
        yield f"{load}: lost", len(raised - delivered()), "alerts"
    repeats = len(hook.taken) - len({call.id for call in hook.taken})
    yield f"{load}: sent twice, under one id", repeats, "messages"


def _list(daemon: Daemon) -> Iterator[Figure]:
    """The oldest 100 alerts are the ones that the filters ask for."""
    client = connect(next(word for word in daemon.log.split() if word.startswith("unix://")))
    now = datetime.now(UTC)
    ended = Alert(
        id="0", rule="rare", query="a cat", stream="rare", state="resolved", score=1, started_at=now
    )
    for start, total in ((0, 100), (100, 100_000)):
        with client.pipeline(transaction=False) as batch:
            for number in range(start, total):
                names = {"rule": f"r{number % 20}", "stream": f"s{number % 99}"} if start else {}
                alert = ended.model_copy(update={"id": f"{number:020x}", **names})
                batch.hset(keys.ALERTS, alert.id, alert.model_dump_json())
            batch.execute()
        build_indexes(client)
        for name, wanted in _FILTERS.items():
            assert len(daemon.get("/alerts", **wanted)["alerts"]) == 100
            times = [milliseconds(partial(daemon.get, "/alerts", **wanted)) for _ in range(30)]
            yield f"list of {total:,} alerts, {name}, median", median(times), "ms"
