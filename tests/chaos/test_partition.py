"""Two servers and three workers, each in a network namespace, and a cut between them."""

import ctypes
import os
import shutil
import subprocess
import sys
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import pytest

from streamd.store import keys
from streamd.store.connection import connect
from tests.support.daemon import Daemon
from tests.support.fleet import Worker, firing, listed, readiness, samples, wait_until_live
from tests.support.redis import Server
from tests.support.videos import write_video
from tests.support.waiting import wait_for

CLONE_NEWNET = 0x40000000
NETWORK = "10.77.0"


def ip(command, launcher=()):
    subprocess.run([*launcher, "ip", *command.split()], check=True)


@pytest.fixture
def switch(soak_only):
    """Moves the test into a network of its own, with a bridge that machines plug into."""
    libc = ctypes.CDLL(None)
    with Path("/proc/thread-self/ns/net").open() as home:
        if not all(map(shutil.which, ("ip", "nsenter"))) or libc.unshare(CLONE_NEWNET):
            pytest.skip("network namespaces need root, iproute2 and util-linux")
        try:
            ip("link set dev lo up")
            ip("link add name switch up type bridge")
            ip(f"address add {NETWORK}.1/24 dev switch")
            yield f"{NETWORK}.1"
        finally:
            libc.setns(home.fileno(), CLONE_NEWNET)


class Machine:
    def __init__(self, stack, number):
        self.address, self._cable = f"{NETWORK}.{number}", f"cable{number}"
        # The namespace lasts as long as this process, which ends with its input.
        command = ["unshare", "--net", "sh", "-c", "echo; exec cat"]
        holder = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        stack.enter_context(holder).stdout.readline()
        self.launcher = ["nsenter", "--net", "--target", str(holder.pid)]
        ip(f"link add name {self._cable} type veth peer name eth0 netns {holder.pid}")
        ip(f"link set dev {self._cable} master switch up")
        for command in ("link set dev lo up", "link set dev eth0 up"):
            ip(command, self.launcher)
        ip(f"address add {self.address}/24 dev eth0", self.launcher)

    @contextmanager
    def cut_off(self):
        """Its packets vanish, and no connection is closed."""
        ip(f"link set dev {self._cable} nomaster")
        yield
        ip(f"link set dev {self._cable} master switch")

    def serve(self, folder, url):
        folder.mkdir()
        variables = {"STREAMD_REDIS": url, "STREAMD_MEDIA_DIRS": folder.parent}
        return Daemon(
            folder, "--workers", "0", host=self.address, launcher=self.launcher, **variables
        )


def test_a_partition_loses_no_stream_and_repeats_no_alert(switch, tmp_path, cat):
    with ExitStack() as stack:
        url = stack.enter_context(Server(tmp_path, host=switch)).url
        store = stack.enter_context(closing(connect(url)))
        machines = [Machine(stack, number) for number in range(2, 7)]
        first = stack.enter_context(machines[0].serve(tmp_path / "s1", url))
        leader = wait_for(lambda: store.get(keys.SCHEDULER_LEASE))
        second = stack.enter_context(machines[1].serve(tmp_path / "s2", url))

        # A camera that only the last machine can reach.
        write_video(tmp_path / "barn.ts", [("cat", 600)], rate=2)
        command = [sys.executable, "-m", "http.server", "--bind", "127.0.0.1", "8000"]
        camera = subprocess.Popen(
            [*machines[4].launcher, *command], cwd=tmp_path, stderr=subprocess.DEVNULL
        )
        stack.enter_context(camera)
        stack.callback(camera.kill)
        first.add("barn", "http://127.0.0.1:8000/barn.ts", tags=["worker:barn"])
        for number in range(5):
            first.add(f"cat-{number}", cat)
        second.post("/rules", name="cats", query="a cat")

        def join(number, *arguments):
            folder, launcher = tmp_path / f"w{number}", machines[number].launcher
            return stack.enter_context(Worker(folder, url, *arguments, launcher=launcher))

        def held_by(*workers):
            return lambda holders: set(holders.values()) == {each.name for each in workers}

        one = join(2)
        wait_until_live(second, 5, held_by(one))
        assert second.get("/streams/barn")["reason"] == "no running worker has the tag barn"
        two, barn = join(3), join(4, "--tag", "barn")
        assert wait_until_live(second, 6, held_by(one, two, barn))["barn"] == barn.name
        alerts = firing(first, 6)

        with machines[0].cut_off(), machines[2].cut_off():
            second.add("newcomer", cat)
            wait_until_live(second, 7, held_by(two, barn))
            (new,) = firing(second, 7) - alerts
            alerts.add(new)
            assert store.get(keys.LAST_SCHEDULER) != leader
            wait_for(lambda: "Redis cannot be reached" in one.log)
            wait_for(lambda: "Redis cannot be reached" in first.log)

        wait_for(lambda: readiness(first).is_success)
        holders = wait_until_live(first, 7, held_by(one, two, barn))
        assert [firing(each, 7) for each in (first, second)] == [alerts, alerts]
        for stream in holders:
            wait_for(lambda stream=stream: first.api.get(f"/streams/{stream}/still").is_success)

        two.process.terminate()
        assert two.process.wait() == os.EX_OK
        assert two.name not in [each["name"] for each in listed(first, "workers")]
        wait_until_live(first, 7, held_by(one, barn))
        assert firing(first, 7) == alerts
        assert {each.worker for each in samples(url) if each.sample.stream == "barn"} == {barn.name}
    for each in (one, two, barn, first, second):
        assert "Traceback" not in each.log
