"""The websocket that carries zaps, watches and the standing rules' alerts."""

import asyncio
import json
from contextlib import suppress
from typing import Annotated, Any, Literal

from fastapi import APIRouter, WebSocket, WebSocketDisconnect
from pydantic import Field, StrictInt, StringConstraints, TypeAdapter, ValidationError

from streamd.core.alerting import Watcher
from streamd.core.scope import Scope
from streamd.core.zapping import Choice
from streamd.errors import InvalidError, StreamdError
from streamd.records.alerts import Alert
from streamd.records.base import Names, Record
from streamd.records.rules import Condition, Scoped
from streamd.scheduler.listeners import Alerter, Follower
from streamd.server.services import Given, Services
from streamd.store.connection import RedisError
from streamd.validation import describe

MOST_SUBSCRIPTIONS = 256
LONGEST_MESSAGE = 64 * 2**10

MOST_UNSENT = 25_000
"""Messages. A client that is this far behind is disconnected, rather than silently skipped."""

_TRY_AGAIN_LATER = 1013
_CLOSING_SECONDS = 1.0

router = APIRouter()

Id = StrictInt | Annotated[str, StringConstraints(strict=True, min_length=1, max_length=128)]


class Zap(Scoped):
    op: Literal["zap"]
    id: Id
    query: str
    skip: Names = Field([])


class Watch(Condition):
    op: Literal["watch"]
    id: Id


class Alerts(Record):
    op: Literal["alerts"]
    id: Id
    after: str | None = Field(None, pattern=r"^[0-9]{1,18}(-[0-9]{1,18})?$")


class Cancel(Record):
    op: Literal["cancel"]
    id: Id


class Ping(Record):
    op: Literal["ping"]
    id: Id


Request = Zap | Watch | Alerts | Cancel | Ping
_REQUEST: TypeAdapter[Request] = TypeAdapter(Annotated[Request, Field(discriminator="op")])


class _TooSlowError(Exception):
    pass


class _Connection:
    def __init__(self, services: Services, socket: WebSocket, tasks: asyncio.TaskGroup) -> None:
        self._services, self._socket, self._tasks = services, socket, tasks
        self._subscriptions: dict[int | str, asyncio.Task[None]] = {}
        self._unsent: asyncio.Queue[tuple[asyncio.Task[None] | None, dict[str, Any]]] = (
            asyncio.Queue()
        )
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
            request = _REQUEST.validate_json(data)
        except ValidationError as error:
            causes = [each | {"loc": each["loc"][1:2]} for each in map(dict, error.errors())]  # type: ignore[index]
            self._error(_id_in(data), describe(causes))
            return
        if isinstance(request, Ping):
            self._push(None, {"type": "pong", "id": request.id})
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
            await (self._alerts(request) if isinstance(request, Alerts) else self._listen(request))
        except (StreamdError, RedisError) as error:
            del self._subscriptions[request.id]
            known = isinstance(error, StreamdError)
            message = str(error) if known else "Redis cannot be reached"
            self._error(request.id, message, retry=not isinstance(error, InvalidError))

    async def _listen(self, request: Zap | Watch) -> None:
        services, task = self._services, asyncio.current_task()
        query = await (await services.queries()).read(request.query)
        await services.catalog.streams.require(request.streams)

        def switched(choice: Choice) -> None:
            self._push(task, {"type": "switch", "id": request.id, **vars(choice)})

        def alerted(alert: Alert) -> None:
            self._push(task, _alert_message(request.id, alert))

        listener: Follower | Alerter
        if isinstance(request, Zap):
            listener = Follower(switched)
            scope = Scope(request.scope.streams, request.scope.tags, frozenset(request.skip))
            services.scheduler.zap(listener, query, scope)
        else:
            listener = Alerter(None, request.query, alerted)
            watcher = Watcher(request.sensitivity, request.for_seconds)
            services.scheduler.watch(listener, query, watcher, request.scope)
        try:
            await asyncio.Future()
        finally:
            services.scheduler.cancel(listener)

    async def _alerts(self, request: Alerts) -> None:
        feed, task = self._services.alert_feed, asyncio.current_task()
        async for event in feed.after(await feed.starting_point(request.after)):
            self._push(task, _alert_message(request.id, event.alert) | {"event_id": event.event_id})
            await self._unsent.join()  # The log is the queue: it waits for a slow client.

    def _error(self, subscription: object, message: str, retry: bool = False) -> None:
        self._push(None, {"type": "error", "id": subscription, "message": message, "retry": retry})

    def _push(self, sender: "asyncio.Task[None] | None", message: dict[str, Any]) -> None:
        if self._unsent.qsize() < MOST_UNSENT:
            self._unsent.put_nowait((sender, message))
        else:
            self._overflowed.set()

    async def _send(self) -> None:
        while True:
            sender, message = await self._unsent.get()
            if sender is None or self._subscriptions.get(message["id"]) is sender:
                await self._socket.send_text(json.dumps(message))
            self._unsent.task_done()

    async def _give_up_when_overflowed(self) -> None:
        await self._overflowed.wait()
        raise _TooSlowError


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


def _alert_message(subscription: int | str, alert: Alert) -> dict[str, Any]:
    return alert.model_dump(mode="json") | {
        "type": "alert",
        "id": subscription,
        "alert_id": alert.id,
    }


def _id_in(data: str | bytes) -> int | str | None:
    with suppress(ValueError, TypeError, KeyError, RecursionError):
        if isinstance(found := json.loads(data)["id"], int | str):
            return found
    return None
