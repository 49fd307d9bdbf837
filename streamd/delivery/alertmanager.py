"""Prometheus Alertmanager, which resolves an alert by itself unless it keeps hearing of it."""

import asyncio
import json
import time
from collections.abc import Callable
from datetime import UTC, datetime
from functools import cached_property
from http import HTTPStatus
from typing import Any

from streamd.delivery.http_post import Poster
from streamd.delivery.message_text import summary
from streamd.records.alerts import Alert
from streamd.records.deliveries import Message

RESEND_SECONDS = 20.0
"""Well under its `resolve_timeout`, which by default is 5 minutes."""

LASTING_SECONDS = 330.0
"""Alertmanager tells only of what fires at a group's turn, which by default is every 5 minutes."""

_PATH = "/api/v2/alerts"
_ALERTS_AT_ONCE = 500


class AlertmanagerSender(Poster):
    final_statuses = (HTTPStatus.BAD_REQUEST, HTTPStatus.UNPROCESSABLE_ENTITY)
    at_once = 1
    keeps_state = True

    @cached_property
    def _turn(self) -> asyncio.Lock:
        """Keeps a reminder from overtaking the alert's resolve."""
        return asyncio.Lock()

    @cached_property
    def _told_at(self) -> dict[str, float]:
        """When each open alert's firing arrived, which after an outage is long after it fired."""
        return {}

    async def send(self, message: Message) -> None:
        alert = message.first
        async with self._turn:
            await self._tell([self._describe(alert, message.trial)])
        if alert.ended_at:
            self._told_at.pop(alert.id, None)
        else:
            self._told_at[alert.id] = time.time()

    async def tend(self, succeeded: Callable[[], None]) -> None:
        while True:
            async with self._turn:
                alerts = list(map(self._describe, await self._context.outbox.firing_for(self.name)))
                for start in range(0, len(alerts), _ALERTS_AT_ONCE):
                    await self._tell(alerts[start : start + _ALERTS_AT_ONCE])
                    succeeded()
            await asyncio.sleep(RESEND_SECONDS)

    async def _tell(self, alerts: list[dict[str, Any]]) -> None:
        path = self._url.path.rstrip("/").removesuffix(_PATH) + _PATH
        await self._post(self._url.copy_with(path=path), json.dumps(alerts), {})

    def _describe(self, alert: Alert, trial: bool = False) -> dict[str, Any]:
        # With its id, a second event is an alert of its own, and not the first one going on.
        labels = {"alertname": alert.rule, "stream": alert.stream, "alert_id": alert.id}
        notes = {"summary": summary(alert), "query": alert.query}
        times = {"startsAt": alert.started_at.isoformat()}
        # A firing names no end: of two named ends that lie ahead, Alertmanager keeps the later.
        if alert.ended_at or trial:
            held_until = self._told_at.get(alert.id, alert.raised_at) + LASTING_SECONDS
            end = max(datetime.fromtimestamp(held_until, UTC), alert.ended_at or alert.started_at)
            times["endsAt"] = end.isoformat()
        if alert.ended_at:
            notes["ended_at"] = alert.ended_at.isoformat()
        return times | {
            "labels": labels | {"source": "streamd"} | ({"trial": "true"} if trial else {}),
            "annotations": notes | ({} if trial else self._context.links.of(alert)),
            "generatorURL": f"{self._context.links.base}/?view=alerts",
        }
