"""Messages between servers and workers. They go by pub/sub, so pictures never reach the disk."""

import time
from collections.abc import AsyncIterator, Iterator
from threading import Event
from typing import Any

import msgpack
import redis

from streamd.store import keys
from streamd.store.connection import AsyncClient, Client

Message = dict[str, Any]

WAKE: Message = {"op": "wake"}
"""Streams have changed or come free, so a worker need not wait for its next heartbeat."""

_POLL_SECONDS = 0.5
_PING_SECONDS = 3.0


class _Pulse:
    """A subscriber only listens, so it must ask if it is to notice that Redis has gone silent."""

    def __init__(self) -> None:
        self._since, self._asked = time.monotonic(), False

    def is_due(self, heard: bool) -> bool:
        """Whether to send a ping. Raises if the last one was not answered."""
        if not heard and time.monotonic() - self._since < _PING_SECONDS:
            return False
        if self._asked and not heard:
            raise redis.TimeoutError("it does not answer")
        self._since, self._asked = time.monotonic(), not heard
        return self._asked


class Inbox:
    def __init__(self, client: Client, name: str) -> None:
        self._client = client
        self._name = name

    def send(self, to: str, message: Message) -> bool:
        """False if nobody of that name is listening."""
        return bool(self._client.publish(keys.inbox(to), msgpack.packb(message)))

    def receive(self, stop: Event) -> Iterator[Message]:
        with self._client.pubsub(ignore_subscribe_messages=True) as subscription:
            subscription.subscribe(keys.inbox(self._name), keys.WAKE_CHANNEL)
            pulse = _Pulse()
            while not stop.is_set():
                found = subscription.get_message(timeout=_POLL_SECONDS)
                if pulse.is_due(bool(found)):
                    subscription.ping()
                if found and found["type"] == "message":
                    yield msgpack.unpackb(found["data"]) if found["data"] else WAKE


class AsyncInbox:
    def __init__(self, client: AsyncClient, name: str) -> None:
        self._client = client
        self.name = name

    async def send(self, to: str, message: Message) -> bool:
        return bool(await self._client.publish(keys.inbox(to), msgpack.packb(message)))

    async def receive(self) -> AsyncIterator[Message]:
        async with self._client.pubsub(ignore_subscribe_messages=True) as subscription:
            await subscription.subscribe(keys.inbox(self.name))
            pulse = _Pulse()
            while True:
                found = await subscription.get_message(timeout=_POLL_SECONDS)
                if pulse.is_due(bool(found)):
                    await subscription.ping()
                if found and found["type"] == "message":
                    yield msgpack.unpackb(found["data"])
