"""Prometheus Alertmanager, which resolves an alert by itself unless it keeps hearing of it."""

import asyncio
import json
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import cached_property
from http import HTTPStatus
from typing import Any

from streamd.delivery.posting import Poster
from streamd.records.alerts import Alert
from streamd.records.deliveries import Message

RESEND_SECONDS = 60.0

_PATH = "/api/v2/alerts"
_LASTS = timedelta(minutes=5)
_TRIAL_LASTS = timedelta(minutes=2)  # Longer than the usual `group_wait`, so that it is sent on.
_ALERTS_AT_ONCE = 500


class AlertmanagerSender(Poster):
    final_statuses = (HTTPStatus.BAD_REQUEST, HTTPStatus.UNPROCESSABLE_ENTITY)
    at_once = 1
    keeps_state = True

    @cached_property
    def _turn(self) -> asyncio.Lock:
        """Keeps a reminder from overtaking the alert's resolve."""
        return asyncio.Lock()

    async def send(self, message: Message) -> None:
        async with self._turn:
            await self._tell([self._describe(message.first, message.trial)])

    async def tend(self, succeeded: Callable[[], None]) -> None:
        while True:
            async with self._turn:
                alerts = list(map(self._describe, await self._around.outbox.firing_for(self.name)))
                for start in range(0, len(alerts), _ALERTS_AT_ONCE):
                    await self._tell(alerts[start : start + _ALERTS_AT_ONCE])
                    succeeded()
            await asyncio.sleep(RESEND_SECONDS)

    async def _tell(self, alerts: list[dict[str, Any]]) -> None:
        path = self._url.path.rstrip("/").removesuffix(_PATH) + _PATH
        await self._post(self._url.copy_with(path=path), json.dumps(alerts), {})

    def _describe(self, alert: Alert, trial: bool = False) -> dict[str, Any]:
        labels = {"alertname": alert.rule, "stream": alert.stream, "source": "streamd"}
        notes = {"summary": alert.sentence, "query": alert.query, "alert_id": alert.id}
        ends_at = alert.ended_at or datetime.now(UTC) + (_TRIAL_LASTS if trial else _LASTS)
        return {
            "labels": labels | ({"trial": "true"} if trial else {}),
            "annotations": notes | ({} if trial else self._around.links.of(alert)),
            "startsAt": alert.started_at.isoformat(),
            "endsAt": max(ends_at, alert.started_at).isoformat(),
            "generatorURL": f"{self._around.links.base}/?view=alerts",
        }
