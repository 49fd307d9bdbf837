"""Two servers and several workers that share a Redis."""

import time
from collections import Counter
from contextlib import ExitStack, closing

from streamd.store import keys
from streamd.store.connection import connect
from tests.support.daemon import Daemon
from tests.support.fleet import (
    Worker,
    firing,
    listed,
    paused,
    readiness,
    samples,
    start_together,
    wait_until_live,
)
from tests.support.redis import watched_pair
from tests.support.waiting import wait_for


def server(folder, url):
    folder.mkdir()
    return Daemon(folder, "--workers", "0", STREAMD_REDIS=url, STREAMD_MEDIA_DIRS=folder.parent)


def shared_by(count):
    return lambda holders: len(set(holders.values())) == count


def test_a_cluster_outlasts_pauses_an_outage_a_failover_and_a_kill(tmp_path, cat, soak):
    with ExitStack() as stack:
        primary, replica, url = stack.enter_context(watched_pair(tmp_path))
        store = stack.enter_context(closing(connect(url)))
        one, two = (stack.enter_context(Worker(tmp_path / name, url)) for name in ("w1", "w2"))
        servers = start_together(stack, [server(tmp_path / name, url) for name in ("s1", "s2")])
        for number in range(4):
            servers[number % 2].add(f"cat-{number}", cat)
        servers[0].post("/rules", name="cats", query="a cat")
        wait_until_live(servers[0], 4, shared_by(2))
        alerts = firing(servers[1], 4)

        def check():
            wait_until_live(servers[0], len(alerts), shared_by(2))
            assert [firing(each, len(alerts)) for each in servers] == [alerts, alerts]
            samples(url)

        # The server that was ready first most likely leads. It wakes to a new stream with a cat,
        # for which the other has raised the alert already.
        leaders = {store.get(keys.LAST_SCHEDULER)}
        for sleeper, other in (servers, servers[::-1]):
            with paused(sleeper.process, one.process):
                other.add(f"cat-{len(alerts)}", cat)
                wait_until_live(other, len(alerts) + 1, lambda held: one.name not in held.values())
                (new,) = firing(other, len(alerts) + 1) - alerts
                alerts.add(new)
                leaders.add(store.get(keys.LAST_SCHEDULER))
            check()
            if len(leaders) == 2 and not soak:
                break
        assert len(leaders) == 2

        holders = wait_until_live(servers[0], len(alerts))
        with paused(replica.process):  # Else it would take over.
            primary.kill()
            wait_for(lambda: all(readiness(each).status_code == 503 for each in servers))
            assert "Redis cannot be reached" in servers[0].api.get("/streams").text
            time.sleep(60 if soak else 0)
            primary.start()
            wait_for(lambda: all(readiness(each).is_success for each in servers))
        check()
        if soak:
            assert wait_until_live(servers[0], len(alerts)) == holders

        wait_for(lambda: replica.client.info("replication").get("master_link_status") == "up")
        servers[0].post("/rules", name="dogs", query="a dog")
        written = primary.client.info("replication")["master_repl_offset"]
        wait_for(lambda: replica.client.info("replication")["master_repl_offset"] >= written)
        with paused(primary.process):  # Unlike a kill, this closes no connection.
            wait_for(lambda: replica.client.info("replication")["role"] == "master", 120)
            check()
            assert [each["name"] for each in listed(servers[1], "rules")] == ["cats", "dogs"]
            wait_for(lambda: servers[1].api.get("/streams/cat-0/still").is_success)

            two.process.kill()
            killed_at = time.monotonic()
            held = wait_until_live(servers[0], len(alerts), shared_by(1))
            seconds = time.monotonic() - killed_at
            print(f"A worker was killed, and another scored its streams {seconds:.1f} s later")
            assert Counter(held.values()) == {one.name: len(alerts)}
            assert firing(servers[0], len(alerts)) == alerts
    for each in (one, two, *servers):
        assert "Traceback" not in each.log
        assert "p@ss" not in each.log
