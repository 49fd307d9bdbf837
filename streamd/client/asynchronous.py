"""The same client, for asyncio."""

from collections.abc import Callable, Coroutine
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

from streamd.client.api import Client
from streamd.client.replies import AlertEvent
from streamd.client.subscription import Subscription

Arguments = ParamSpec("Arguments")
Answer = TypeVar("Answer")


def _in_thread(
    method: Callable[Concatenate[Client, Arguments], Answer],
) -> Callable[Concatenate["AsyncClient", Arguments], Coroutine[Any, Any, Answer]]:
    @wraps(method)
    async def call(
        self: "AsyncClient", /, *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> Answer:
        import asyncio  # The command line imports this package, and has no use for it.

        return await asyncio.to_thread(method, self.blocking, *args, **kwargs)

    return call


class AsyncClient:
    """Requests are awaited, and subscriptions are read with `async for`."""

    def __init__(self, url: str | None = None, token: str | None = None) -> None:
        self.blocking = Client(url, token)
        self.zap, self.watch = self.blocking.zap, self.blocking.watch

    request = _in_thread(Client.request)
    streams = _in_thread(Client.streams)
    add_stream = _in_thread(Client.add_stream)
    remove_stream = _in_thread(Client.remove_stream)
    search = _in_thread(Client.search)
    score = _in_thread(Client.score)
    history = _in_thread(Client.history)
    rules = _in_thread(Client.rules)
    add_rule = _in_thread(Client.add_rule)
    remove_rule = _in_thread(Client.remove_rule)
    alerts = _in_thread(Client.alerts)
    add_example = _in_thread(Client.add_example)
    teach = _in_thread(Client.teach)
    undo = _in_thread(Client.undo)

    async def follow_alerts(self, after: str | None = None) -> Subscription[AlertEvent]:
        return await _in_thread(Client.follow_alerts)(self, after)
