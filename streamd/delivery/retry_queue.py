"""One receiver's waiting messages: their order, their retries, and when they are given up."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Coroutine, Hashable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from streamd.delivery.sender import DeliveryError, Sender, explained
from streamd.records.alerts import new_id
from streamd.records.deliveries import FailedMessage, Health, Message, Trial
from streamd.records.receivers import DAY
from streamd.store.connection import RedisError
from streamd.store.outbox import Entry, Outbox
from streamd.store.retry import RETRY_SECONDS

MOST_WAITING = 10_000

_HOUR = 3_600.0
_FIRST_PAUSE = 0.5
_LONGEST_EARLY_PAUSE = 30.0
_LONGEST_PAUSE = 300.0
_PROBE_SECONDS = 0.5

log = logging.getLogger(__name__)


def back_off(failures: int, age: float, asked: float = 0.0) -> float:
    """The seconds until the next attempt. `asked` is the receiver's own wish."""
    longest = _LONGEST_EARLY_PAUSE if age < _HOUR else _LONGEST_PAUSE
    return min(max(_FIRST_PAUSE * 2.0 ** min(failures - 1, 20), asked), longest)


@dataclass(eq=False)
class _Queued:
    id: str
    grouped: bool
    entries: list[Entry] = field(default_factory=list)
    after: set["asyncio.Future[None]"] = field(default_factory=set)
    done: "asyncio.Future[None]" = field(default_factory=asyncio.Future)
    lanes: list[Hashable] = field(default_factory=list)

    @property
    def age(self) -> float:
        return time.time() - self.entries[0].queued_at

    @property
    def message(self) -> Message:
        notices = [entry.notice for entry in self.entries]
        return Message(id=self.id, notices=notices, grouped=self.grouped)


class RetryQueue:
    """Each message has a task of its own, so that one which fails holds up no other alert's."""

    def __init__(
        self,
        name: str,
        outbox: Outbox,
        spawn: Callable[[Coroutine[Any, Any, None]], "asyncio.Task[None]"],
    ) -> None:
        self.health = Health()
        self.sender: Sender | None = None
        self.gathering: dict[str, _Queued] = {}
        self._name, self._outbox, self._spawn = name, outbox, spawn
        self._tending: asyncio.Task[None] | None = None
        self._slots = asyncio.Semaphore()
        self._probing = asyncio.Lock()
        self._recovered = asyncio.Event()
        self._resting_until = 0.0
        self._last_in: dict[Hashable, asyncio.Future[None]] = {}

    def use(self, sender: Sender | None) -> None:
        """From now on, for what is waiting too. With none, the receiver has been removed."""
        if self.sender and self._tending:
            self._spawn(self._dismiss(self.sender, self._tending))
        if sender:
            self._slots = asyncio.Semaphore(sender.at_once)
            self._tending = self._spawn(self._tend(sender))
        self.sender, self._resting_until = sender, 0.0
        self._recover()

    def take(self, entry: Entry) -> None:
        alert, keeps_state = entry.notice.alert, self.sender and self.sender.keeps_state
        if not entry.group or keeps_state:
            queued = _Queued(entry.message, grouped=False)
            self._spawn(self._see_through(queued))
        else:
            queued = self.gathering.setdefault(entry.group, _Queued(entry.group, grouped=True))
        self.health.waiting += not queued.entries
        lane = (alert.rule, alert.stream) if keeps_state else alert.id
        before = self._last_in.get(lane, queued.done)
        # A group of firings waits for nothing, so no two groups can wait for each other.
        if before is not queued.done and not (queued.grouped and alert.state == "firing"):
            queued.after.add(before)
        queued.entries.append(entry)
        queued.lanes.append(lane)
        self._last_in[lane] = queued.done

    def hear(self, trial: Trial) -> None:
        """A trial counts as an attempt, so one that arrives also sets the backlog going."""
        if trial.error:
            self._fail(DeliveryError(trial.error))
        else:
            self.health.delivered_at, self._resting_until = datetime.now(UTC), 0.0
            self._succeed()

    def close_groups(self, read_until: float) -> None:
        for queued in list(self.gathering.values()):
            if queued.entries[0].due < read_until:
                self._spawn(self._see_through(self.gathering.pop(queued.id)))

    async def _see_through(self, queued: _Queued) -> None:
        if queued.after:
            await asyncio.wait(queued.after)
        entries = [entry.id for entry in queued.entries]
        if failed := await self._deliver(queued):
            log.error("Gave up on a message to %s: %s", self._name, failed.error)
            await _stored(lambda: self._outbox.give_up(entries, failed))
        else:
            await _stored(lambda: self._outbox.delivered(entries))
        self.health.waiting -= 1
        queued.done.set_result(None)
        for lane in queued.lanes:
            if self._last_in.get(lane) is queued.done:
                del self._last_in[lane]

    async def _deliver(self, queued: _Queued) -> FailedMessage | None:
        attempts = 0
        while True:
            try:
                attempts += 1
                await self._attempt(queued)
                return None
            except DeliveryError as error:
                cause, final, asked = str(error), error.final, error.wait
            limit = self.sender.target.give_up_seconds if self.sender else None
            if final or queued.age >= (DAY if limit is None else limit):
                return FailedMessage(
                    id=new_id(),
                    receiver=self._name,
                    error=cause,
                    attempts=attempts,
                    failed_at=datetime.now(UTC),
                    inline=queued.entries[0].route.inline,
                    message=queued.message,
                )
            await self._pause(back_off(attempts, queued.age, asked))
            # However many wait, a receiver that is down is asked only twice a second.
            async with self._probing:
                if self.health.error:
                    await self._pause(_PROBE_SECONDS)

    async def _attempt(self, queued: _Queued) -> None:
        if self.health.error and self.health.waiting > MOST_WAITING:
            raise DeliveryError(f"{MOST_WAITING:,} messages wait for it already", final=True)
        async with self._slots:
            while (rest := self._resting_until - time.monotonic()) > 0:
                await self._pause(rest)
            if not (sender := self.sender):
                raise DeliveryError("there is no receiver of that name", final=True)
            try:
                with explained():
                    await sender.send(queued.message)
            except DeliveryError as error:
                if error.wait > 0:
                    rest = max(
                        back_off(1, queued.age, error.wait), min(error.wait, sender.longest_rest)
                    )
                    self._resting_until = time.monotonic() + rest
                self._fail(error)
                raise
        self.health.delivered_at = datetime.now(UTC)
        self._succeed()

    async def _tend(self, sender: Sender) -> None:
        failures = 0

        def succeeded() -> None:
            nonlocal failures
            failures = 0
            self._succeed()

        while sender is self.sender:
            try:
                with explained():
                    await sender.tend(succeeded)
                return
            except DeliveryError as error:
                failures += 1
                self._fail(error)
            await self._pause(back_off(failures, 0))

    async def _dismiss(self, sender: Sender, tending: "asyncio.Task[None]") -> None:
        tending.cancel()
        await asyncio.wait([tending])
        try:
            with explained():
                await sender.withdraw(self.sender)
        except DeliveryError as error:
            log.warning("The receiver %s could not be cleaned up: %s", self._name, error)
        finally:
            await sender.close()

    async def _pause(self, seconds: float) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._recovered.wait()

    def _fail(self, error: DeliveryError) -> None:
        if self.health.error is None:
            log.warning("Cannot deliver to %s: %s", self._name, error)
        self.health.error = str(error)

    def _succeed(self) -> None:
        if self.health.error:
            log.info("Delivering to %s again", self._name)
            self._recover()

    def _recover(self) -> None:
        self.health.error = None
        self._recovered.set()
        self._recovered = asyncio.Event()


async def _stored(step: Callable[[], Awaitable[None]]) -> None:
    while True:
        try:
            return await step()
        except RedisError:
            await asyncio.sleep(RETRY_SECONDS)
