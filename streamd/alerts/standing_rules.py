"""Run the standing rules and store their alerts, while this scheduler holds the lease."""

import asyncio
import logging
import time
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass

from streamd.alerts.health import HealthCheck
from streamd.alerts.quiet import RuleAlerter
from streamd.core.absence import AbsenceDetector, absence_of
from streamd.core.alerting import Detector, Event, Transition
from streamd.core.outages import OutageDetector
from streamd.core.query import Query
from streamd.errors import BusyError, InvalidError
from streamd.evidence.collector import EvidenceCollector
from streamd.query.reader import QueryReader
from streamd.records.alerts import Alert
from streamd.records.rules import Rule
from streamd.records.silences import Silence
from streamd.scheduler.listeners import resolved
from streamd.scheduler.scheduler import Scheduler
from streamd.store.alert_log import AlertLog
from streamd.store.catalog import Catalog
from streamd.store.connection import RedisError
from streamd.store.retry import RETRY_SECONDS, forever
from streamd.store.rule_faults import RuleFaults
from streamd.store.silences import Silences

_RENEW_SECONDS = 1.0
_REVIEW_SECONDS = 1.0
_REREAD_SECONDS = 30.0  # A query may name a stream or a concept that has come or gone.
_ALERTS_AT_ONCE = 500

log = logging.getLogger(__name__)


@dataclass
class _Running:
    alerter: RuleAlerter
    query: Query | None


class StandingRules:
    def __init__(
        self,
        scheduler: Scheduler,
        catalog: Catalog,
        queries: QueryReader,
        alerts: AlertLog,
        silences: Silences,
        faults: RuleFaults,
        collector: EvidenceCollector,
    ) -> None:
        self._scheduler, self._catalog = scheduler, catalog
        self._queries, self._alerts = queries, alerts
        self._silences, self._faults, self._collector = silences, faults, collector
        self._health = HealthCheck(scheduler, catalog)
        self._term: object | None = None
        """Stands for one unbroken hold on the lease."""
        self._running: dict[str, _Running] = {}
        self._unclaimed: defaultdict[str, list[Alert]] = defaultdict(list)
        """Open alerts whose rules are yet to start."""
        self._has_faults = False
        self._in_force: list[Silence] = []
        self._unwritten: list[Alert] = []
        self._to_write = asyncio.Event()

    async def run(self) -> None:
        try:
            async with asyncio.TaskGroup() as tasks:
                for step in (self._lead, self._sync, self._review, self._write):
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
        for running in self._running.values():
            self._scheduler.cancel(running.alerter)
        self._term, self._running, self._unwritten = None, {}, []
        self._unclaimed.clear()

    async def _sync(self) -> None:
        changed = self._scheduler.rules_changed
        with suppress(TimeoutError):
            async with asyncio.timeout(_REREAD_SECONDS):
                await changed.wait()
        has_news = changed.is_set()
        changed.clear()
        try:
            if has_news or self._has_unreadable():
                await self._start_and_stop()
        except (RedisError, BusyError):
            changed.set()
            await asyncio.sleep(RETRY_SECONDS)

    def _has_unreadable(self) -> bool:
        """Cheaper than reading each again, which for a query with THEN goes through history."""
        rules = (each.alerter.terms for each in self._running.values() if each.query)
        return self._has_faults or not all(
            self._queries.cached(each.query, each.name, each.reading) for each in rules
        )

    async def _start_and_stop(self) -> None:
        term = self._term
        rules = {rule.name: rule for rule in await self._catalog.rules.all() if not rule.paused}
        self._in_force = await self._silences.all()
        known_faults, faults = await self._faults.all(), {}
        if term is None or term is not self._term:
            return
        for name in (self._running.keys() | self._unclaimed.keys()) - rules.keys():
            self._close(name)
        for rule in rules.values():
            try:
                await self._bring_up_to_date(rule, term)
            except InvalidError as error:
                faults[rule.name] = str(error)
                if rule.name not in known_faults:
                    log.error("The rule %s cannot run: %s", rule.name, error)
            if term is not self._term:
                return
            if rule.name in faults:
                self._close(rule.name)
        self._has_faults = bool(faults)
        if faults != known_faults:
            await self._faults.replace(faults)

    async def _bring_up_to_date(self, rule: Rule, term: object) -> None:
        query = None
        if rule.has_query:
            query = await self._queries.read(rule.query, rule.name, rule.reading)
        running = self._running.get(rule.name)
        if running and _watch_of(running.alerter.terms) == _watch_of(rule):
            running.alerter.terms = rule
            if query and running.query and query.key != running.query.key:  # It has been taught.
                running.query = query
                self._scheduler.requery(running.alerter, _watched(rule, query))
            return
        cooling = await self._within_cooldown(rule)
        if term is self._term:
            self._start(rule, query, cooling)

    async def _within_cooldown(self, rule: Rule) -> list[Alert]:
        """Oldest first."""
        found: list[Alert] = []
        oldest = time.time() - rule.cooldown_seconds
        while rule.cooldown_seconds and (not found or found[-1].raised_at > oldest):
            before = found[-1].id if found else None
            if not (page := await self._alerts.page(_ALERTS_AT_ONCE, before, rule.name)):
                break
            found += page
        return [each for each in reversed(found) if each.raised_at > oldest and not each.silenced]

    def _stop(self, name: str) -> None:
        if running := self._running.pop(name, None):
            self._scheduler.cancel(running.alerter)
            self._unclaimed[name].extend(running.alerter.open.values())

    def _close(self, name: str) -> None:
        self._stop(name)
        for alert in self._unclaimed.pop(name, []):
            self._emit(resolved(alert))

    def _start(self, rule: Rule, query: Query | None, cooling: list[Alert]) -> None:
        """An alert that was open under the rule's earlier form stays so, if it still applies."""
        self._stop(rule.name)
        detector = self._detector_for(rule)
        alerter = RuleAlerter(rule, detector, self._emit, self._is_silenced, self._keep_evidence)
        for alert in cooling:
            if _is_about(alert, rule):
                alerter.cool_down(alert.stream, time.time() - alert.raised_at)
        for alert in self._unclaimed.pop(rule.name, []):
            if _is_about(alert, rule) and self._scheduler.covers(rule.scope, alert.stream):
                alerter.open[alert.stream] = alert
                detector.resume(alert.stream)
            else:
                self._emit(resolved(alert))
        self._running[rule.name] = _Running(alerter, query)
        if query and isinstance(detector, Detector):
            self._scheduler.watch(alerter, _watched(rule, query), detector, rule.scope)

    def _detector_for(self, rule: Rule) -> Detector | OutageDetector:
        match rule.kind:
            case "seen":
                return Detector(rule.sensitivity, rule.for_seconds)
            case "absent":
                return AbsenceDetector(rule.sensitivity, rule.for_seconds, self._health.frozen)
            case kind:
                return OutageDetector(kind, rule.for_seconds)

    async def _review(self) -> None:
        """What changes with time alone: silences, hours, cool-downs and streams' health."""
        await asyncio.sleep(_REVIEW_SECONDS)
        if not self._running or not self._scheduler.in_step.is_set():
            return
        self._in_force = await self._silences.all()
        if any(each.alerter.terms.kind != "seen" for each in self._running.values()):
            await self._health.refresh()
            for each in self._running.values():
                if isinstance(each.alerter.detector, OutageDetector):
                    self._health.apply(each.alerter, each.alerter.detector)
        for each in self._running.values():
            each.alerter.review()

    def _is_silenced(self, rule: str, stream: str) -> bool:
        tags = self._scheduler.engine.tags.get(stream, frozenset())
        return any(silence.covers(rule, stream, tags) for silence in self._in_force)

    def _keep_evidence(self, alert: Alert, transition: Transition) -> None:
        if alert.kind != "down" and (sample := self._scheduler.engine.live.get(alert.stream)):
            event = transition.event or Event(firing=True, newest=sample, best=sample)
            worker = self._scheduler.reports[alert.stream].worker
            self._collector.keep(alert, worker, event, self._running[alert.rule or ""].query)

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


def _watched(rule: Rule, query: Query) -> Query:
    return absence_of(query) if rule.kind == "absent" else query


def _watch_of(rule: Rule) -> tuple[object, ...]:
    """What a rule must be started afresh for. Its hours and its receivers change in place."""
    timing = rule.for_seconds, rule.cooldown_seconds
    return rule.kind, rule.query, rule.reading, rule.scope, rule.sensitivity, timing


def _is_about(alert: Alert, rule: Rule) -> bool:
    return (alert.kind, alert.query) == (rule.kind, rule.query)
