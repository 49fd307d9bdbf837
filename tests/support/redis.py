"""Real Redis servers and Sentinels on ports of their own."""

import subprocess
import threading
from contextlib import ExitStack, contextmanager, suppress
from urllib.parse import quote

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from streamd.local.private_redis import PrivateRedis, redis_program
from streamd.store import keys
from tests.support.waiting import free_port, wait_for

PASSWORD = "p@ss/word#1"
LOGIN = f":{quote(PASSWORD, safe='')}@"


class Server:
    """With a password. `lines` are added to its config."""

    def __init__(self, folder, *lines, host="127.0.0.1", sentinel=False):
        self.host, self.port = host, free_port()
        self.folder = folder / f"redis-{self.port}"
        self.folder.mkdir()
        self.url = f"redis://{LOGIN}{host}:{self.port}"
        # A failover closes every connection, so it tries twice.
        self.client = redis.Redis(host, self.port, password=PASSWORD, retry=Retry(NoBackoff(), 1))
        own = [f"bind {host}", f"port {self.port}", f'requirepass "{PASSWORD}"']
        if not sentinel:
            own += ["appendonly yes", 'save ""', f'masterauth "{PASSWORD}"']
            own += ["repl-diskless-sync-delay 0"]
        (self.folder / "redis.conf").write_text("\n".join([*own, *lines]))
        self._command = [redis_program(), "./redis.conf", *["--sentinel"] * sentinel]

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()

    def start(self):
        with (self.folder / "log").open("ab") as log:
            self.process = subprocess.Popen(
                self._command, cwd=self.folder, stdout=log, stderr=log, restore_signals=False
            )
        wait_for(self._answers)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def _answers(self):
        assert self.process.poll() is None, (self.folder / "log").read_text()
        with suppress(redis.ConnectionError):
            return self.client.ping()


@contextmanager
def led_by_a_server(client):
    """Afterwards its lease lingers, as that of a killed server does."""

    def renew():
        client.set(keys.SCHEDULER_LEASE, "a server", px=1000)

    def keep_renewing():
        while not stop.wait(0.05):
            renew()

    stop, thread = threading.Event(), threading.Thread(target=keep_renewing)
    renew()
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()
        renew()


@contextmanager
def watched_pair(folder):
    """A primary, its replica, and the URL of the Sentinel that watches them."""
    with ExitStack() as stack:
        primary = stack.enter_context(Server(folder))
        replica = stack.enter_context(Server(folder, f"replicaof 127.0.0.1 {primary.port}"))
        wait_for(lambda: replica.client.info("replication")["master_link_status"] == "up")
        lines = [
            f"sentinel monitor cameras 127.0.0.1 {primary.port} 1",
            f'sentinel auth-pass cameras "{PASSWORD}"',
            "sentinel down-after-milliseconds cameras 2000",
            "sentinel failover-timeout cameras 5000",
        ]
        sentinel = stack.enter_context(Server(folder, *lines, sentinel=True))
        wait_for(
            lambda: (
                [
                    each.get("master-link-status")
                    for each in sentinel.client.sentinel_slaves("cameras")
                ]
                == ["ok"]
            )
        )
        hosts = f"127.0.0.1:{free_port()},127.0.0.1:{sentinel.port}"  # The first is not there.
        options = f"sentinel_password={quote(PASSWORD, safe='')}"
        yield primary, replica, f"redis+sentinel://{LOGIN}{hosts}/cameras/2?{options}"


@contextmanager
def private_redis(folder):
    """Gives the URL of one such as `serve` starts for itself."""
    server = PrivateRedis(folder)
    server.start()
    try:
        yield server.url
    finally:
        server.stop()
