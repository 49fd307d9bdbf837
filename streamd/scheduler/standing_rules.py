"""Run the standing rules and store their alerts, while this scheduler holds the lease."""

import asyncio
import logging
from collections import defaultdict
from contextlib import suppress

from streamd.core.alerting import Watcher
from streamd.core.query import Query
from streamd.errors import BusyError, InvalidError
from streamd.records.alerts import Alert
from streamd.records.rules import Rule
from streamd.scheduler.listeners import Alerter, resolved
from streamd.scheduler.persistence import RETRY_SECONDS, forever
from streamd.scheduler.queries import Queries
from streamd.scheduler.scheduler import Scheduler
from streamd.store.alert_log import AlertLog
from streamd.store.catalog import Catalog
from streamd.store.connection import RedisError

_RENEW_SECONDS = 1.0
_ALERTS_AT_ONCE = 500

log = logging.getLogger(__name__)


class StandingRules:
    def __init__(
        self, scheduler: Scheduler, catalog: Catalog, queries: Queries, alerts: AlertLog, *_: object
    ) -> None:
        self._scheduler, self._catalog = scheduler, catalog
        self._queries, self._alerts = queries, alerts
        self._term: object | None = None
        """Stands for one unbroken hold on the lease."""
        self._running: dict[str, tuple[Rule, Alerter]] = {}
        self._unclaimed: defaultdict[str, list[Alert]] = defaultdict(list)
        """Open alerts whose rules are yet to start."""
        self._unwritten: list[Alert] = []
        self._to_write = asyncio.Event()

    async def run(self) -> None:
        try:
            async with asyncio.TaskGroup() as tasks:
                for step in (self._lead, self._sync, self._write):
                    tasks.create_task(forever(step))
        finally:
            with suppress(RedisError):
                await self._alerts.resign()

    async def _lead(self) -> None:
        await self._scheduler.in_step.wait()
        lease = await self._alerts.lead()
        if lease != "kept":
            self._stand_down()  # Another may have led meanwhile, so only the store can be trusted.
        if lease != "other" and self._term is None:
            for alert in await self._alerts.open():
                self._unclaimed[alert.rule or ""].append(alert)
            self._term = object()
            self._scheduler.rules_changed.set()
        await asyncio.sleep(_RENEW_SECONDS)

    def _stand_down(self) -> None:
        for _, alerter in self._running.values():
            self._scheduler.cancel(alerter)
        self._term, self._running, self._unwritten = None, {}, []
        self._unclaimed.clear()

    async def _sync(self) -> None:
        changed = self._scheduler.rules_changed
        await changed.wait()
        changed.clear()
        try:
            await self._start_and_stop()
        except (RedisError, BusyError):
            changed.set()
            await asyncio.sleep(RETRY_SECONDS)

    async def _start_and_stop(self) -> None:
        term = self._term
        rules = {rule.name: rule for rule in await self._catalog.rules.all() if not rule.paused}
        if term is None or term is not self._term:
            return
        for name in self._running.keys() - rules.keys():
            self._stop(name)
        for name in self._unclaimed.keys() - rules.keys():
            for alert in self._unclaimed.pop(name):
                self._emit(resolved(alert))
        for rule in rules.values():
            if rule.name in self._running and self._running[rule.name][0] == rule:
                continue
            try:
                query = await self._queries.read(rule.query)
            except InvalidError as error:
                log.error("The rule %s cannot run: %s", rule.name, error)
                continue
            if term is not self._term:
                return
            self._start(rule, query)

    def _stop(self, name: str) -> None:
        if name in self._running:
            _, alerter = self._running.pop(name)
            self._scheduler.cancel(alerter)
            self._unclaimed[name].extend(alerter.open.values())

    def _start(self, rule: Rule, query: Query) -> None:
        """An alert that was open under the rule's earlier form stays so, if it still applies."""
        self._stop(rule.name)
        alerter = Alerter(rule.name, rule.query, self._emit)
        for alert in self._unclaimed.pop(rule.name, []):
            if alert.query == rule.query and self._scheduler.covers(rule.scope, alert.stream):
                alerter.open[alert.stream] = alert
            else:
                self._emit(resolved(alert))
        self._running[rule.name] = rule, alerter
        self._scheduler.watch(
            alerter, query, Watcher(rule.sensitivity, rule.for_seconds), rule.scope
        )

    def _emit(self, alert: Alert) -> None:
        self._unwritten.append(alert)
        self._to_write.set()

    async def _write(self) -> None:
        await self._to_write.wait()
        while batch := (unwritten := self._unwritten)[:_ALERTS_AT_ONCE]:
            if await self._alerts.write(batch):
                del unwritten[: len(batch)]
            elif unwritten is self._unwritten:
                self._stand_down()
        self._to_write.clear()
