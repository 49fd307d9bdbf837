"""Connect to Redis, and check that what it holds is ours to read."""

import asyncio
import secrets
import socket
import sys
from typing import Any

import redis
import redis.asyncio
import redis.asyncio.retry
from redis.asyncio.connection import AbstractConnection
from redis.backoff import NoBackoff
from redis.retry import Retry

from streamd.errors import InvalidError, UnavailableError
from streamd.store import keys

OLDEST_REDIS = 7

RedisError = redis.RedisError

# redis-py types each reply as "a value or an awaitable", which helps no caller.
Client = Any
AsyncClient = Any

_OPTIONS: dict[str, Any] = {
    "protocol": 2,
    "socket_timeout": 5.0,
    "socket_connect_timeout": 3.0,
    "max_connections": 32,
    "timeout": 10,
}


def connect(url: str) -> Client:
    """A checked client, for any number of threads."""
    try:
        pool = redis.BlockingConnectionPool.from_url(url, retry=Retry(NoBackoff(), 1), **_OPTIONS)
    except ValueError:
        raise InvalidError(
            "the Redis URL must look like redis://[:PASSWORD@]HOST:PORT/DB, rediss://... or "
            "unix:///PATH, with the password percent-encoded"
        ) from None
    client = redis.Redis(connection_pool=pool)
    where = pool.connection_kwargs
    place = where.get("path") or f"{where.get('host', 'localhost')}:{where.get('port', 6379)}"
    try:
        _check(client, place)
    except redis.AuthenticationError:
        raise UnavailableError(f"Redis at {place} refuses the password, or needs one") from None
    except RedisError as error:
        raise UnavailableError(f"cannot reach Redis at {place}: {error}") from None
    return client


def connect_async(url: str) -> AsyncClient:
    """For a URL that `connect` has accepted."""
    retry = redis.asyncio.retry.Retry(NoBackoff(), 1)
    pool = redis.asyncio.BlockingConnectionPool.from_url(url, retry=retry, **_OPTIONS)
    if sys.version_info < (3, 12):
        pool.connection_class = type("Connection", (_Cancellable, pool.connection_class), {})
    return redis.asyncio.Redis.from_pool(pool)


class _Cancellable(AbstractConnection):
    """redis-py sends under `asyncio.wait_for`, which in Python 3.11 can swallow a cancellation."""

    async def send_packed_command(self, *args: Any, **kwargs: Any) -> None:
        task = asyncio.current_task()
        assert task
        cancellations = task.cancelling()
        await super().send_packed_command(*args, **kwargs)
        if task.cancelling() > cancellations:
            await self.disconnect(nowait=True)  # Its reply must not go to the next command.
            raise asyncio.CancelledError


def process_name() -> str:
    """A name for a worker or server that no other has had."""
    return f"{socket.gethostname().partition('.')[0][:32]}-{secrets.token_hex(3)}"


def _check(client: Client, place: str) -> None:
    version = str(client.info("server")["redis_version"])
    if int(version.partition(".")[0]) < OLDEST_REDIS:
        raise UnavailableError(
            f"Redis at {place} is {version}; {OLDEST_REDIS}.0 or newer is needed"
        )
    stored = int(client.set(keys.FORMAT, keys.FORMAT_VERSION, nx=True, get=True) or 0)
    if stored > keys.FORMAT_VERSION:
        raise UnavailableError(
            f"Redis at {place} holds data in format {stored}, from a newer streamd: this one "
            f"reads format {keys.FORMAT_VERSION}. Upgrade streamd"
        )
