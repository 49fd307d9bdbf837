"""How the streams are doing, for the rules that depend on it."""

import time

from streamd.alerts.quiet import RuleAlerter
from streamd.core.outages import Health, OutageDetector
from streamd.records.streams import Status
from streamd.scheduler.scheduler import Scheduler
from streamd.store.catalog import Catalog


class HealthCheck:
    def __init__(self, scheduler: Scheduler, catalog: Catalog) -> None:
        self.frozen: set[str] = set()
        self._scheduler, self._catalog = scheduler, catalog
        self._statuses: dict[str, Status] = {}
        self._ailing: set[str] = set()

    async def refresh(self) -> None:
        streams = await self._catalog.streams.all()
        found = zip(streams, await self._catalog.statuses(streams), strict=True)
        # By its status, since one that was set aside is paused too, and nobody asked for that.
        self._statuses = {each.name: status for each, status in found if status.state != "paused"}
        self._ailing = {name for name in self._statuses if self._health(name) != "well"}
        self.frozen.clear()
        self.frozen.update(name for name in self._ailing if self._health(name) == "frozen")

    def apply(self, alerter: RuleAlerter, outages: OutageDetector) -> None:
        now, scope = (time.monotonic(), time.time()), alerter.terms.scope
        for stream in self._ailing | outages.spells.keys():
            if (status := self._statuses.get(stream)) and self._scheduler.covers(scope, stream):
                transition = outages.observe(stream, self._health(stream), *now, status.reason)
            else:
                transition = outages.forget(stream)
            if transition:
                alerter.hear(transition)

    def _health(self, stream: str) -> Health:
        status = self._statuses[stream]
        # A worker that is stuck still says "live", but its streams leave the ranking.
        if status.state == "live" and stream in self._scheduler.engine.live:
            return "frozen" if status.frozen else "well"
        return "down" if status.state == "down" else "starting"
