"""One daemon, on a machine whose clock is stepped, whose decoder crashes and whose disk fills."""

import os
import shutil
import subprocess
import time
from contextlib import closing
from pathlib import Path

import pytest

from streamd.store import keys
from streamd.store.connection import connect
from tests.support.daemon import Daemon
from tests.support.fleet import (
    child,
    firing,
    is_alive,
    listed,
    private_url,
    readiness,
    samples,
    wait_until_live,
    watch_cats,
)
from tests.support.videos import write_video
from tests.support.waiting import wait_for

FAULTS = Path(__file__).with_name("faults")
DISK_BYTES = 64 * 2**20


@pytest.fixture(scope="module")
def disk(tmp_path_factory):
    """The data folder: a small disk of its own, if one can be mounted."""
    (folder := tmp_path_factory.mktemp("machine") / "data").mkdir()
    if shutil.which("mount"):
        command = ["mount", "-t", "tmpfs", "-o", f"size={DISK_BYTES}", "tmpfs", folder]
        subprocess.run(command, capture_output=True)
    yield folder
    if folder.is_mount():
        subprocess.run(["umount", "--lazy", folder], check=True)


@pytest.fixture(scope="module")
def daemon(disk):
    library, step = disk.with_name("clock.so"), disk.with_name("step")
    path = os.pathsep.join([str(FAULTS), *filter(None, [os.environ.get("PYTHONPATH")])])
    variables = {"PYTHONPATH": path}
    if shutil.which("cc"):
        subprocess.run(["cc", "-shared", "-fPIC", "-o", library, FAULTS / "clock.c"], check=True)
        step.touch()
        variables |= {"LD_PRELOAD": library, "CLOCK_STEP": step}
    with Daemon(disk.parent, "--workers", "1", **variables) as daemon:
        yield daemon


@pytest.fixture(scope="module")
def alerts(daemon):
    """They fire throughout, and no other does."""
    cat = write_video(daemon.folder / "cat.mp4", [("cat", 4)], keyframe_seconds=1)
    return watch_cats(daemon, cat)


@pytest.mark.skipif(not shutil.which("cc"), reason="stepping the clock needs a C compiler")
def test_a_stepped_clock_moves_no_timer_and_repeats_no_alert(daemon, alerts):
    daemon.post("/rules", name="patient", query="a cat", for_seconds=1800)
    assert firing(daemon, 2) == alerts
    holders = wait_until_live(daemon, 2)
    with closing(connect(private_url(daemon))) as client:
        for seconds in (3600, 0):
            os.truncate(daemon.folder / "step", seconds)
            assert client.time()[0] == pytest.approx(time.time() + seconds, abs=100)
            for _ in range(2):
                assert firing(daemon, 2) == alerts
            assert wait_until_live(daemon, 2) == holders
            wait_for(lambda: 0 < client.pttl(keys.SCHEDULER_LEASE) <= keys.LEASE_MILLISECONDS)
    reports = samples(private_url(daemon))
    assert max(each.sample.shown_at for each in reports) > time.time() + 3000
    assert max(each.sample.time for each in reports) < 1000


def test_a_stream_that_crashes_its_worker_twice_is_set_aside(daemon, alerts):
    poison = write_video(daemon.folder / "poison.mp4", [("bricks", 4)], size=(318, 240))
    daemon.add("döner cam", poison)
    wait_for(lambda: daemon.get("/streams/döner cam")["paused"], 180)
    assert "set aside" in daemon.wait_until("döner cam", "down")["reason"]
    assert daemon.log.count("Segmentation fault") == 2

    write_video(poison, [("bricks", 4)])
    assert daemon.cli("edit", "döner cam", "--resume").returncode == 0
    wait_until_live(daemon, 3)
    assert firing(daemon, 2) == alerts
    daemon.api.delete("/streams/döner cam").raise_for_status()


def test_a_full_disk_is_named_damages_nothing_and_is_recovered_from(disk, daemon, alerts):
    def add(name):
        url = str(daemon.folder / "cat.mp4")
        return daemon.api.post("/streams", json={"name": name, "url": url, "paused": True})

    if not disk.is_mount():
        pytest.skip("a disk that can be filled needs the right to mount a tmpfs")
    with pytest.raises(OSError, match="No space left"):
        (disk / "filler").write_bytes(bytes(2 * DISK_BYTES))
    added = set()
    while (refusal := add(name := f"squeezed-{len(added)}")).is_success:
        added.add(name)
    for answer in (refusal, add("late"), readiness(daemon)):
        assert (answer.status_code, "disk is full" in answer.text) == (503, True), answer.text
    assert daemon.api.get(f"{daemon.url}/healthz").is_success
    wait_for(lambda: "disk is full" in daemon.log)
    assert daemon.cli("backup", "while-full.zip").returncode == 0

    (disk / "filler").unlink()
    wait_for(lambda: readiness(daemon).is_success)
    assert add("afterwards").is_success
    assert firing(daemon, 2) == alerts

    redis = child(daemon, "redis-server")  # So that it reads back what it wrote.
    redis.kill()
    wait_for(lambda: not is_alive(redis))
    assert firing(daemon, 2) == alerts
    names = {each["name"] for each in listed(daemon, "streams")}
    assert names - {name} == {"cat-0", "cat-1", "afterwards", *added}


@pytest.mark.skipif(not shutil.which("cc"), reason="stepping the clock needs a C compiler")
def test_forgetting_goes_by_order_and_not_by_the_clock(daemon, alerts):
    def newest():
        return max((each["started_at"] for each in scenes()), default="")

    def scenes():
        return daemon.get("/history", q="a cat")["results"]

    os.truncate(daemon.folder / "step", 3600)
    daemon.api.delete("/history", params={"all": True}).raise_for_status()
    ahead = wait_for(newest)
    os.truncate(daemon.folder / "step", 0)
    daemon.post("/rules", name="afterwards", query="a cat", streams=["cat-0"])
    wait_for(lambda: any(a["picture"] for a in daemon.get("/alerts", rule="afterwards")["alerts"]))
    assert newest() >= ahead
    daemon.api.delete("/history", params={"all": True}).raise_for_status()
    assert newest() < ahead
