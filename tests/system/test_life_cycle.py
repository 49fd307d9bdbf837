"""Daemons that start, stop, crash and share their work."""

import json
import stat
import subprocess

import httpx
import psutil

from streamd.store import keys
from streamd.store.connection import connect
from tests.support.daemon import STREAMD, Daemon, environment
from tests.support.videos import write_video
from tests.support.waiting import wait_for


def child(daemon, word):
    return next(each for each in daemon.children() if word in " ".join(each.cmdline()))


def test_the_demo_runs_closed_by_default_and_leaves_nothing_behind(tmp_path):
    with Daemon(tmp_path, command="demo", STREAMD_TOKEN=None) as daemon:

        def found(query):
            results = json.loads(daemon.cli("search", query, "--json").stdout)["results"]
            return len(results) == 4 and results[0]["match"]

        wait_for(lambda: found("a cat"), 120)
        token = tmp_path / "data" / "token"
        assert stat.S_IMODE(token.stat().st_mode) == 0o600
        assert token.read_text().strip() not in daemon.log
        assert httpx.get(daemon.cli("link").stdout.strip()).cookies
        assert daemon.url in daemon.log
        assert 'streamd search "a cat"' in daemon.log
        children = daemon.children()
    assert len(children) >= 2
    assert not any(each.is_running() for each in children)
    assert (daemon.process.returncode, "Traceback" in daemon.log) == (0, False)
    assert "no streamd is running" in daemon.cli("ls").stderr


def test_rules_and_open_alerts_survive_every_kind_of_stop(tmp_path):
    video = write_video(tmp_path / "cat.mp4", [("cat", 4)], keyframe_seconds=1)
    config = tmp_path / "config.yaml"
    config.write_text(f"memory: mean\nstreams: [{{url: {video}}}, {{name: old, url: {video}}}]")
    with Daemon(tmp_path, "--config", config) as daemon:

        def fresh_alerts():
            response = daemon.api.get("/alerts")
            alerts = response.json()["alerts"] if response.is_success else []
            return [each for each in alerts if not each["stale"]]

        daemon.post("/rules", name="cats", query="a cat", streams=["cat"])
        (alert,) = wait_for(fresh_alerts)

        redis = child(daemon, "redis-server")
        redis.kill()
        wait_for(lambda: not redis.is_running())
        assert wait_for(fresh_alerts) == [alert]

        first_worker = daemon.wait_until("cat")["worker"]
        child(daemon, "worker").kill()
        wait_for(lambda: daemon.get("/streams/cat")["worker"] not in (None, first_worker))
        assert wait_for(fresh_alerts) == [alert]

        orphans = daemon.children()
        daemon.process.kill()
        daemon.process.wait()
        config.write_text(f"memory: mean\nstreams: [{{url: {video}}}]")
        daemon.start()
        assert wait_for(fresh_alerts) == [alert]
        assert [each["name"] for each in daemon.get("/streams")["streams"]] == ["cat"]
        assert not [
            each for each in orphans if each.is_running() and each.status() != psutil.STATUS_ZOMBIE
        ]

        daemon.api.delete("/streams/cat")
        with daemon.websocket() as client:
            client.send(op="alerts", id="all", after="0")
            client.expect(state="resolved")
        assert [each["alert_id"] for each in client.received] == [alert["id"]] * 2
    assert "Traceback" not in daemon.log


def test_a_worker_joins_takes_its_share_and_hands_it_back(daemon, still):
    def holders():
        streams = daemon.get("/streams")["streams"]
        return sorted(each["worker"] for each in streams if each["state"] == "live")

    for number in range(4):
        daemon.add(f"cat-{number}", still("cat"))
    wait_for(lambda: len(holders()) == 4)
    first = holders()[0]
    url = next(word for word in daemon.log.split() if word.startswith("unix://"))
    assert connect(url).exists(keys.memory("cat-0"))
    command = [*STREAMD, "worker", "--redis", url, "--device", "cpu"]
    with subprocess.Popen(command, env=environment(daemon.folder)) as worker:
        try:
            wait_for(lambda: len(found := holders()) == 4 and found.count(first) == 2, 120)
        finally:
            worker.terminate()
    assert worker.returncode == 0
    wait_for(lambda: holders() == [first] * 4)
