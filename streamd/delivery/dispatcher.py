"""Hand the outbox's entries to each receiver's courier, while this scheduler holds the lease."""

import asyncio

from streamd.delivery.courier import Courier
from streamd.delivery.sender import Surroundings
from streamd.delivery.senders import make_sender
from streamd.records.deliveries import Health
from streamd.records.receivers import Receiver, Target
from streamd.store.alert_log import AlertLog
from streamd.store.connection import RedisError
from streamd.store.persistence import RETRY_SECONDS
from streamd.store.receivers import Key

_WAIT_SECONDS = 0.5
_WAIT_WHILE_GATHERING = 0.1


class Dispatcher:
    def __init__(self, alerts: AlertLog, around: Surroundings) -> None:
        self._alerts, self._around = alerts, around

    async def run(self) -> None:
        while True:
            if term := self._alerts.term:
                await self._serve(term)
            else:
                await asyncio.sleep(_WAIT_SECONDS)

    async def _serve(self, term: object) -> None:
        """Another may deliver between two terms, so each starts from the store alone."""
        shift: _Shift | None = None
        try:
            async with asyncio.TaskGroup() as tasks:
                shift = _Shift(self._around, tasks)
                while self._alerts.term is term:
                    try:
                        await shift.step()
                    except RedisError:
                        await asyncio.sleep(RETRY_SECONDS)
                raise _TermEndedError
        except* _TermEndedError:
            pass
        finally:
            if shift:
                await shift.close()


class _TermEndedError(Exception):
    pass


class _Shift:
    _key: Key

    def __init__(self, around: Surroundings, tasks: asyncio.TaskGroup) -> None:
        self._around, self._tasks = around, tasks
        self._couriers: dict[str, Courier] = {}
        self._defined: set[str] = set()
        self._revision: int | None = None
        self._cursor = "0-0"
        self._reported: dict[str, Health] | None = None

    async def step(self) -> None:
        outbox = self._around.outbox
        is_gathering = any(courier.gathering for courier in self._couriers.values())
        seconds = _WAIT_WHILE_GATHERING if is_gathering else _WAIT_SECONDS
        if self._reported is None:
            self._reported = await outbox.health()
        entries, read_until = await outbox.read(self._cursor, seconds)
        await self._follow_directory()
        for entry in entries:
            name, self._cursor = entry.route.receiver, entry.id
            (self._couriers.get(name) or self._assign(name, entry.route.inline)).take(entry)
        for name, courier in list(self._couriers.items()):
            courier.close_groups(read_until)
            if name not in self._defined and not courier.health.waiting:
                self._couriers.pop(name).use(None)
        health = {name: courier.health.model_copy() for name, courier in self._couriers.items()}
        if health != self._reported:
            await outbox.report(health)
            self._reported = health

    async def close(self) -> None:
        for courier in self._couriers.values():
            if courier.sender:
                await courier.sender.close()

    async def _follow_directory(self) -> None:
        directory = self._around.directory
        if (revision := await directory.revision()) == self._revision:
            return
        self._key, defined = await directory.key(), await directory.all()
        for name, each in defined.items():
            self._assign(name, each.target)
        for name in self._defined - defined.keys():
            sender = self._couriers[name].sender
            # One that a rule held in place still gets what that rule raised.
            if sender and isinstance(sender.target, Receiver):
                self._assign(name, None)
        self._defined, self._revision = set(defined), revision

    def _assign(self, name: str, target: Target | None) -> Courier:
        if name not in self._couriers:
            self._couriers[name] = Courier(name, self._around.outbox, self._tasks.create_task)
            if earlier := (self._reported or {}).get(name):
                self._couriers[name].health.delivered_at = earlier.delivered_at
        courier = self._couriers[name]
        if target is None:
            courier.use(None)
        elif not (sender := courier.sender) or (sender.target, sender.key) != (target, self._key):
            courier.use(make_sender(name, target, self._key, self._around))
        return courier
