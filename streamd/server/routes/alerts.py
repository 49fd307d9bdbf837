"""The alerts that standing rules raised."""

from datetime import UTC, datetime
from typing import Annotated, Literal

from fastapi import APIRouter, Path, Query, Request, Response

from streamd.errors import NotFoundError
from streamd.evidence.files import Shown
from streamd.records.alerts import ID_PATTERN, Alert
from streamd.records.base import Record
from streamd.server.roles import needs
from streamd.server.routes.evidence import send_file
from streamd.server.services import Given, Services
from streamd.store.alert_notes import Notes

_STARRED_AT_ONCE = 500

router = APIRouter(tags=["alerts"])

AlertId = Annotated[str, Path(pattern=ID_PATTERN)]


class AlertView(Alert):
    stale: bool
    """It is firing, but its stream is not live, so nobody knows whether it still holds."""
    acknowledged_at: datetime | None
    starred: bool
    picture: str | None
    """A signed link, once the file is stored and until it expires."""
    clip: str | None


class AlertList(Record):
    alerts: list[AlertView]
    next: str | None
    """The `before` that gives the next page, if there may be one."""
    event_id: str
    """Subscribe `after` this to miss nothing that the list does not show."""


class AlertChange(Record):
    acknowledged: bool | None = None
    starred: bool | None = None


@router.get("/alerts")
async def list_alerts(
    services: Given,
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
    before: Annotated[str | None, Query(pattern=ID_PATTERN)] = None,
    state: Literal["firing", "resolved"] | None = None,
    rule: str | None = None,
    stream: str | None = None,
    starred: Annotated[bool, Query(description="Only those that are starred")] = False,
) -> AlertList:
    """Newest first."""
    event_id = await services.alerts.last_event_id()
    if starred:
        found = await _starred(services, limit, before, state=state, rule=rule, stream=stream)
    else:
        found = await services.alerts.page(limit, before, rule, stream, state)
    after = found[-1].id if len(found) == limit else None
    return AlertList(alerts=await _views(services, found), next=after, event_id=event_id)


@router.get("/alerts/{alert_id}")
async def get_alert(services: Given, alert_id: AlertId) -> AlertView:
    return (await _views(services, [await _find(services, alert_id)]))[0]


@router.patch("/alerts/{alert_id}", dependencies=[needs("rules")])
async def change_alert(services: Given, alert_id: AlertId, change: AlertChange) -> AlertView:
    """Acknowledge it, or star it, which keeps it and its files for good."""
    await _find(services, alert_id)
    if change.starred is not None:
        await services.alert_notes.star(alert_id, change.starred)
    if change.acknowledged is not None:
        await services.alert_notes.acknowledge(alert_id, change.acknowledged)
    return await get_alert(services, alert_id)


@router.get("/alerts/{alert_id}/picture", response_class=Response)
async def get_picture(services: Given, request: Request, alert_id: AlertId) -> Response:
    """Its best picture, as JPEG."""
    return await send_file(services, request, alert_id, "picture")


@router.get("/alerts/{alert_id}/clip", response_class=Response)
async def get_clip(services: Given, request: Request, alert_id: AlertId) -> Response:
    """From 5 s before to 10 s after, as MP4. For a new alert, it waits until that is over."""
    return await send_file(services, request, alert_id, "clip")


async def _find(services: Services, alert_id: str) -> Alert:
    if alert := await services.alerts.find(alert_id):
        return alert
    raise NotFoundError(f"there is no alert '{alert_id}'")


async def _starred(
    services: Services, limit: int, before: str | None, **wanted: str | None
) -> list[Alert]:
    ids = await services.alert_notes.starred(before)
    found: list[Alert] = []
    while ids and len(found) < limit:
        loaded, ids = await services.alerts.load(ids[:_STARRED_AT_ONCE]), ids[_STARRED_AT_ONCE:]
        found += [
            alert
            for alert in loaded
            if all(value in (None, getattr(alert, field)) for field, value in wanted.items())
        ]
    return found[:limit]


async def _views(services: Services, alerts: list[Alert]) -> list[AlertView]:
    notes = await services.alert_notes.of([alert.id for alert in alerts])
    return [_view(services, *each) for each in zip(alerts, notes, strict=True)]


def _view(services: Services, alert: Alert, notes: Notes) -> AlertView:
    def link(name: Shown) -> str | None:
        return services.links.to(alert.id, name) if name in notes.files else None

    is_blind = alert.kind != "down" and alert.stream not in services.engine.live
    seen_at = notes.acknowledged_at
    return AlertView(
        **vars(alert),
        stale=alert.state == "firing" and is_blind,
        acknowledged_at=datetime.fromtimestamp(seen_at, UTC) if seen_at else None,
        starred=notes.starred,
        picture=link("picture"),
        clip=link("clip"),
    )
