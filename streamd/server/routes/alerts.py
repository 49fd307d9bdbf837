"""The alerts that standing rules raised."""

from collections.abc import AsyncIterator
from typing import Annotated, Literal

from fastapi import APIRouter, Query

from streamd.records.alerts import Alert
from streamd.records.base import Record
from streamd.server.services import Given, Services

router = APIRouter(tags=["alerts"])


class AlertView(Alert):
    stale: bool
    """It is firing, but its stream is not live, so nobody knows whether it still holds."""


class AlertList(Record):
    alerts: list[AlertView]
    next: str | None
    """The `before` that gives the next page, if there may be one."""
    event_id: str
    """Subscribe `after` this to miss nothing that the list does not show."""


@router.get("/alerts")
async def list_alerts(
    services: Given,
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
    before: Annotated[str | None, Query(pattern=r"^[0-9a-f]{1,32}$")] = None,
    state: Literal["firing", "resolved"] | None = None,
    rule: str | None = None,
    stream: str | None = None,
) -> AlertList:
    """Newest first."""
    found: list[AlertView] = []
    event_id = await services.alerts.last_event_id()
    async for alert in _candidates(services, state == "firing", before, limit):
        if (
            state in (None, alert.state)
            and rule in (None, alert.rule)
            and stream in (None, alert.stream)
        ):
            stale = alert.state == "firing" and alert.stream not in services.engine.live
            found.append(AlertView(**vars(alert), stale=stale))
            if len(found) == limit:
                return AlertList(alerts=found, next=alert.id, event_id=event_id)
    return AlertList(alerts=found, next=None, event_id=event_id)


async def _candidates(
    services: Services, only_open: bool, before: str | None, limit: int
) -> AsyncIterator[Alert]:
    if only_open:
        for alert in await services.alerts.open():
            if before is None or alert.id < before:
                yield alert
    else:
        async for alert in services.alerts.newest_first(before, limit):
            yield alert
