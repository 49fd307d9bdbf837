"""`streamd serve` alone, under every fault that one machine has."""

import itertools
import os
import shutil
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path

import httpx
import psutil
import pytest

from streamd.store import keys
from streamd.store.connection import connect
from tests.support.daemon import Daemon, run
from tests.support.fleet import (
    child,
    firing,
    listed,
    private_url,
    readiness,
    samples,
    wait_until_live,
)
from tests.support.videos import write_video
from tests.support.waiting import wait_for

FAULTS = Path(__file__).with_name("faults")


def watch_cats(daemon, cat, streams=2):
    for number in range(streams):
        daemon.add(f"cat-{number}", cat)
    daemon.post("/rules", name="cats", query="a cat")
    return firing(daemon, streams)


def kill_amid_changes(daemon, processes, video):
    """The names of the streams whose adding was acknowledged."""
    acknowledged, prefix = [], time.monotonic_ns()

    def add():
        with suppress(httpx.TransportError):
            for number in itertools.takewhile(lambda _: processes, itertools.count()):
                stream = {"name": f"{prefix}-{number}", "url": str(video), "paused": True}
                if daemon.api.post("/streams", json=stream).is_success:
                    acknowledged.append(stream["name"])

    with ThreadPoolExecutor() as threads:
        adding = threads.submit(add)
        try:
            wait_for(lambda: len(acknowledged) >= 10)
        finally:
            while processes:
                processes.pop().kill()
        adding.result()
    return set(acknowledged)


def is_alive(process):
    return process.is_running() and process.status() != psutil.STATUS_ZOMBIE


def test_whatever_is_killed_nothing_is_lost_and_no_alert_is_repeated(tmp_path, cat, soak):
    config = tmp_path / "config.yaml"
    config.write_text(f"memory: mean\nstreams: [{{name: old, url: {cat}, paused: true}}]")
    with Daemon(tmp_path, "--workers", "1", "--config", config) as daemon:
        alerts, acknowledged = watch_cats(daemon, cat), set()
        config.write_text("memory: mean")

        def check():
            assert firing(daemon, 2) == alerts
            assert acknowledged <= {each["name"] for each in listed(daemon, "streams")}

        second = run(tmp_path, "serve", "--listen", "127.0.0.1:0", "--data-dir", tmp_path / "data")
        assert (second.returncode, "another streamd is using" in second.stderr) == (1, True)

        for _ in range(5 if soak else 1):
            (dead,) = set(wait_until_live(daemon, 2).values())
            child(daemon, " worker ").kill()
            killed_at = time.monotonic()
            wait_until_live(daemon, 2, lambda holders, dead=dead: dead not in holders.values())
            seconds = time.monotonic() - killed_at
            print(f"The only worker was killed, and its streams were scored {seconds:.1f} s later")
            assert seconds < 10 or not soak
            check()
            reports = [
                each for each in samples(private_url(daemon)) if each.sample.stream == "cat-0"
            ]
            last = max(at for at, each in enumerate(reports) if each.worker == dead)
            assert reports[last + 1].sample.time > reports[last].sample.time
            assert next(iter(reports[last + 1].concepts)) == next(iter(reports[last].concepts))

            acknowledged |= kill_amid_changes(daemon, [child(daemon, "redis-server")], cat)
            check()

            for everything in (False, True):
                children = daemon.children()
                victims = [daemon.process, *children] if everything else [daemon.process]
                acknowledged |= kill_amid_changes(daemon, victims, cat)
                daemon.process.wait()
                daemon.start()
                check()
                assert not any(map(is_alive, children))

        assert daemon.api.get("/streams/old").status_code == 404
        daemon.api.delete("/streams/cat-0")
        with daemon.websocket() as client:
            client.send(op="alerts", id="all", after="0")
            client.expect(state="resolved")
        assert len(client.received) == 3
        assert {each["alert_id"] for each in client.received} == alerts
    assert "Traceback" not in daemon.log


def test_a_stream_that_crashes_its_worker_twice_is_set_aside(tmp_path, cat):
    path = os.pathsep.join([str(FAULTS), *filter(None, [os.environ.get("PYTHONPATH")])])
    with Daemon(tmp_path, "--workers", "1", PYTHONPATH=path) as daemon:
        alerts = watch_cats(daemon, cat)
        poison = write_video(tmp_path / "poison.mp4", [("bricks", 4)], size=(318, 240))
        daemon.add("döner cam", poison)
        wait_for(lambda: daemon.get("/streams/döner cam")["paused"], 180)
        assert "set aside" in daemon.wait_until("döner cam", "down")["reason"]
        assert daemon.log.count("Segmentation fault") == 2

        write_video(poison, [("bricks", 4)])
        assert daemon.cli("edit", "döner cam", "--resume").returncode == 0
        wait_until_live(daemon, 3)
        assert firing(daemon, 2) == alerts


@pytest.mark.skipif(not shutil.which("cc"), reason="stepping the clock needs a C compiler")
def test_a_stepped_clock_moves_no_timer_and_repeats_no_alert(tmp_path, cat):
    library, step = tmp_path / "clock.so", tmp_path / "step"
    subprocess.run(["cc", "-shared", "-fPIC", "-o", library, FAULTS / "clock.c"], check=True)
    step.touch()
    with Daemon(tmp_path, "--workers", "1", LD_PRELOAD=library, CLOCK_STEP=step) as daemon:
        daemon.post("/rules", name="patient", query="a cat", for_seconds=1800)
        alerts, holders = watch_cats(daemon, cat), wait_until_live(daemon, 2)
        with closing(connect(private_url(daemon))) as client:
            for seconds in (3600, 0):
                os.truncate(step, seconds)
                assert client.time()[0] == pytest.approx(time.time() + seconds, abs=100)
                for _ in range(2):
                    assert firing(daemon, 2) == alerts
                assert wait_until_live(daemon, 2) == holders
                wait_for(lambda: 0 < client.pttl(keys.SCHEDULER_LEASE) <= keys.LEASE_MILLISECONDS)
        reports = samples(private_url(daemon))
        assert max(each.sample.shown_at for each in reports) > time.time() + 3000
        assert max(each.sample.time for each in reports) < 1000


@pytest.fixture
def small_disk(tmp_path):
    (folder := tmp_path / "data").mkdir()
    command = ["mount", "-t", "tmpfs", "-o", "size=16m", "tmpfs", folder]
    if not shutil.which("mount") or subprocess.run(command, capture_output=True).returncode:
        pytest.skip("a disk that can be filled needs the right to mount a tmpfs")
    yield folder
    subprocess.run(["umount", "--lazy", folder], check=True)


def test_a_full_disk_is_named_damages_nothing_and_is_recovered_from(tmp_path, small_disk, cat):
    def add(name):
        return daemon.api.post("/streams", json={"name": name, "url": str(cat), "paused": True})

    with Daemon(tmp_path, "--workers", "1") as daemon:
        alerts = watch_cats(daemon, cat)
        with pytest.raises(OSError, match="No space left"):
            (small_disk / "filler").write_bytes(bytes(32 * 2**20))
        added = set()
        while (refusal := add(name := f"squeezed-{len(added)}")).is_success:
            added.add(name)
        for answer in (refusal, add("late"), readiness(daemon)):
            assert (answer.status_code, "disk is full" in answer.text) == (503, True), answer.text
        assert daemon.api.get(f"{daemon.url}/healthz").is_success
        wait_for(lambda: "disk is full" in daemon.log)
        assert daemon.cli("backup", "while-full.zip").returncode == 0

        (small_disk / "filler").unlink()
        wait_for(lambda: readiness(daemon).is_success)
        assert add("afterwards").is_success
        assert firing(daemon, 2) == alerts

        redis = child(daemon, "redis-server")  # So that it reads back what it wrote.
        redis.kill()
        wait_for(lambda: not is_alive(redis))
        assert firing(daemon, 2) == alerts
        names = {each["name"] for each in listed(daemon, "streams")}
        assert names - {name} == {"cat-0", "cat-1", "afterwards", *added}
