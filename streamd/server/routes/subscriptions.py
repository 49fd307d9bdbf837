"""The websocket that carries zaps, watches and the standing rules' alerts."""

import asyncio
import json
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any

from fastapi import APIRouter, WebSocket, WebSocketDisconnect
from pydantic import ValidationError

from streamd.core.scope import Scope
from streamd.core.zapping import Choice
from streamd.errors import InvalidError, StreamdError
from streamd.records import messages
from streamd.records.alerts import Alert
from streamd.records.messages import Alerts, Cancel, Ping, Push, Watch, Zap
from streamd.scheduler.listeners import Follower
from streamd.server.services import Given, Services
from streamd.server.zones import require_zones
from streamd.store.alert_log import AlertEvent
from streamd.store.connection import RedisError
from streamd.validation import describe

MOST_SUBSCRIPTIONS = 256
LONGEST_MESSAGE = 64 * 2**10

MOST_UNSENT = 25_000
"""Messages. A client that is this far behind is disconnected, rather than silently skipped."""

_TRY_AGAIN_LATER = 1013
_CLOSING_SECONDS = 1.0

router = APIRouter(tags=["subscriptions"])


class _TooSlowError(Exception):
    pass


class _Connection:
    def __init__(self, services: Services, socket: WebSocket, tasks: asyncio.TaskGroup) -> None:
        self._services, self._socket, self._tasks = services, socket, tasks
        self._subscriptions: dict[int | str | None, asyncio.Task[None]] = {}
        self._unsent: asyncio.Queue[tuple[asyncio.Task[None] | None, Push]] = asyncio.Queue()
        self._overflowed = asyncio.Event()

    async def run(self) -> None:
        self._tasks.create_task(self._send())
        self._tasks.create_task(self._give_up_when_overflowed())
        while (message := await self._socket.receive())["type"] != "websocket.disconnect":
            self._handle(message.get("text") or message.get("bytes") or "")
            await asyncio.sleep(0)  # A client that floods must not starve the others.
        raise WebSocketDisconnect

    def _handle(self, data: str | bytes) -> None:
        if len(data) > LONGEST_MESSAGE:
            self._error(None, f"the message is longer than {LONGEST_MESSAGE >> 10} kB")
            return
        try:
            request = messages.REQUEST.validate_json(data)
        except ValidationError as error:
            causes = [each | {"loc": each["loc"][1:2]} for each in map(dict, error.errors())]  # type: ignore[index]
            self._error(_id_in(data), describe(causes))
            return
        if isinstance(request, Ping):
            self._push(None, messages.PongMessage(id=request.id))
            return
        if earlier := self._subscriptions.pop(request.id, None):
            earlier.cancel()
        if isinstance(request, Cancel):
            return
        if len(self._subscriptions) >= MOST_SUBSCRIPTIONS:
            self._error(
                request.id, f"a connection holds {MOST_SUBSCRIPTIONS} subscriptions at most"
            )
            return
        self._subscriptions[request.id] = self._tasks.create_task(self._subscribe(request))

    async def _subscribe(self, request: Zap | Watch | Alerts) -> None:
        try:
            match request:
                case Zap():
                    await self._zap(request)
                case Watch():
                    await self._watch(request)
                case Alerts():
                    feed = self._services.alert_feed
                    await self._pass_on(
                        request, feed.after(await feed.starting_point(request.after))
                    )
        except (StreamdError, RedisError) as error:
            del self._subscriptions[request.id]
            known = isinstance(error, StreamdError)
            message = str(error) if known else "Redis cannot be reached"
            self._error(request.id, message, retry=not isinstance(error, InvalidError))

    async def _zap(self, request: Zap) -> None:
        services, task = self._services, asyncio.current_task()
        query = await (await services.queries()).read(request.query)
        await services.catalog.streams.require(request.streams)
        await require_zones(services.catalog, request.query, request.scope)

        def switched(choice: Choice) -> None:
            self._push(task, messages.SwitchMessage(id=request.id, **vars(choice)))

        follower = Follower(switched)
        scope = Scope(request.scope.streams, request.scope.tags, frozenset(request.skip))
        services.scheduler.zap(follower, query, scope)
        services.following.add(follower, request.query, query)
        try:
            await asyncio.Future()
        finally:
            services.scheduler.cancel(follower)

    async def _watch(self, request: Watch) -> None:
        services, task = self._services, asyncio.current_task()
        query = await (await services.queries()).read(request.query)
        if request.after is None:  # A stream that has gone since must not end the others' watch.
            await services.catalog.streams.require(request.streams)
            await require_zones(services.catalog, request.query, request.scope)
        firing = [
            Alert(
                **each.model_dump(exclude={"alert_id"}),
                id=each.alert_id,
                rule=None,
                query=request.query,
                state="firing",
            )
            for each in request.firing
        ]
        key = request.model_dump_json(exclude={"id", "after", "firing"}) if request.key else task
        try:
            with services.watches.joined(key, request.after, (request, query, firing)) as watch:
                services.following.add(watch.alerter, request.query, query)
                await self._pass_on(request, watch.after(request.after))
        finally:
            if not request.key or self._subscriptions.get(request.id) is not task:
                services.watches.end(key)

    async def _pass_on(self, request: Watch | Alerts, events: AsyncIterator[AlertEvent]) -> None:
        task = asyncio.current_task()
        async for event in events:
            self._push(task, messages.AlertMessage.of(request.id, event.event_id, event.alert))
            await self._unsent.join()  # The log is the queue: it waits for a slow client.

    def _error(self, subscription: int | str | None, message: str, retry: bool = False) -> None:
        error = messages.ErrorMessage.model_construct(id=subscription, message=message, retry=retry)
        self._push(None, error)

    def _push(self, sender: "asyncio.Task[None] | None", message: Push) -> None:
        if self._unsent.qsize() < MOST_UNSENT:
            self._unsent.put_nowait((sender, message))
        else:
            self._overflowed.set()

    async def _send(self) -> None:
        while True:
            sender, message = await self._unsent.get()
            if sender is None or self._subscriptions.get(message.id) is sender:
                await self._socket.send_text(json.dumps(message.model_dump(mode="json")))
            self._unsent.task_done()

    async def _give_up_when_overflowed(self) -> None:
        await self._overflowed.wait()
        raise _TooSlowError


@router.get("/ws/schema.json")
async def message_schema() -> dict[str, Any]:
    """The JSON Schema of the websocket's messages."""
    return messages.schema()


@router.websocket("/ws")
async def subscriptions(services: Given, socket: WebSocket) -> None:
    await socket.accept()
    try:
        with services.metrics.clients.track_inprogress():
            async with asyncio.TaskGroup() as tasks:
                await _Connection(services, socket, tasks).run()
    except* WebSocketDisconnect:
        pass
    except* _TooSlowError:
        with suppress(TimeoutError, WebSocketDisconnect):
            closing = socket.close(_TRY_AGAIN_LATER, "too many messages were left unread")
            await asyncio.wait_for(closing, _CLOSING_SECONDS)


def _id_in(data: str | bytes) -> int | str | None:
    with suppress(ValueError, TypeError, KeyError, RecursionError):
        if isinstance(found := json.loads(data)["id"], int | str):
            return found
    return None
