"""Reaching Redis by password, TLS and Sentinel, and what is said when that fails."""

import asyncio
import signal
import threading

import psutil
import pytest
import trustme

from streamd.errors import InvalidError, UnavailableError
from streamd.migration import migrate
from streamd.records.requests import Hint
from streamd.store import inbox
from streamd.store.connection import RedisError, connect, connect_async
from streamd.store.durability import hazards, wait_until_logged, why_unwritable
from tests.support.redis import LOGIN, Server, watched_pair
from tests.support.waiting import free_port, wait_for


def ask(url, step):
    async def run():
        async with connect_async(url) as client:
            return await step(client)

    return asyncio.run(run())


def refusal(url):
    with pytest.raises((InvalidError, UnavailableError)) as raised:
        connect(url)
    assert "hunter" not in str(raised.value)
    assert "p@ss" not in str(raised.value)
    return str(raised.value)


@pytest.mark.parametrize(
    "url",
    [
        "127.0.0.1:6379",
        "redis://:hunter#2@127.0.0.1",
        "redis://:hunter2@127.0.0.1:1?colour=red",
        "rediss://:hunter2@127.0.0.1:1?ssl_cert_reqs=perhaps",
        "redis+sentinel://:hunter2@127.0.0.1:1",
        "redis+sentinel://:hunter/2@127.0.0.1:1/cameras",
        "redis+sentinel://:hunter2@127.0.0.1:1,/cameras",
        "http+sentinel://:hunter2@127.0.0.1:1/cameras",
    ],
)
def test_a_malformed_url_is_refused_without_its_password(url):
    assert "must look like" in refusal(url)


def test_tls_is_verified_and_the_password_checked(tmp_path):
    authority, port = trustme.CA(), free_port()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(tmp_path / "pem")
    files = [f"tls-{kind}-file {tmp_path}/pem" for kind in ("cert", "key")]
    with Server(tmp_path, f"tls-port {port}", "tls-auth-clients no", *files):
        url = f"rediss://{LOGIN}127.0.0.1:{port}?ssl_ca_certs={tmp_path}/ca.pem"
        assert connect(url).set("key", "value")
        assert ask(url, lambda client: client.get("key")) == b"value"
        assert "certificate verify failed" in refusal(url.partition("?")[0])
        assert "certificate verify failed" in refusal(url.replace("127.0.0.1", "localhost"))
        assert "refuses the password" in refusal(url.replace(LOGIN, ":hunter2@"))


def test_sentinels_lead_to_the_primary(tmp_path):
    with watched_pair(tmp_path) as (primary, replica, url):
        assert connect(url).set("key", "value")
        assert list(primary.client.info("keyspace")) == ["db2"]

        async def crowd(client):
            return await asyncio.gather(*(client.get("key") for _ in range(200)))

        assert ask(url, crowd) == [b"value"] * 200
        assert "no Sentinel answers" in refusal(url.replace("/cameras", "/another"))
        assert "sentinel_password" in refusal(url.partition("?")[0])
        assert "refuses the password" in refusal(url.replace(LOGIN, ":hunter2@"))
        assert "is a replica" in ask(replica.url, why_unwritable)


def test_a_redis_that_is_out_of_memory_says_so(tmp_path):
    with Server(tmp_path) as server:
        assert ask(server.url, why_unwritable) is None
        server.client.config_set("maxmemory", 1)
        assert "maxmemory" in ask(server.url, why_unwritable)


def test_settings_that_lose_data_are_named(tmp_path):
    with Server(tmp_path, "maxmemory-policy allkeys-lru") as server:
        assert hazards(server.client) == []
        server.client.config_set("maxmemory", "1gb", "appendonly", "no")
        forgetting, dropping = hazards(server.client)
        assert ("appendonly yes" in forgetting, "noeviction" in dropping) == (True, True)


def test_a_write_that_redis_answered_but_could_not_log_is_not_called_saved(tmp_path):
    with Server(tmp_path) as server:
        process, unlimited = psutil.Process(server.process.pid), psutil.RLIM_INFINITY
        process.rlimit(psutil.RLIMIT_FSIZE, (100_000, unlimited))
        assert server.client.set("key", bytes(200_000))
        with pytest.raises(UnavailableError, match="not saved yet"):
            ask(server.url, wait_until_logged)
        with pytest.raises(UnavailableError, match="nothing can be stored"):
            migrate(connect(server.url))

        process.rlimit(psutil.RLIMIT_FSIZE, (unlimited, unlimited))
        wait_for(lambda: not ask(server.url, why_unwritable))
        ask(server.url, wait_until_logged)
        server.kill()
        server.start()
        assert server.client.strlen("key") == 200_000


def test_a_listener_notices_that_redis_has_gone_silent(tmp_path, monkeypatch):
    monkeypatch.setattr(inbox, "_PING_SECONDS", 0.2)
    with Server(tmp_path) as server:
        post = inbox.Inbox(connect(server.url), "me")

        def knock():
            while not post.send("me", Hint(streams=["a"])):
                pass

        threading.Thread(target=knock).start()
        messages = post.receive(threading.Event())
        assert next(messages) == (Hint(streams=["a"]), "me", "")
        server.process.send_signal(signal.SIGSTOP)
        with pytest.raises(RedisError, match="does not answer"):
            next(messages)
