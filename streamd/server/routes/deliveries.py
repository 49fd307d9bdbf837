"""Deliveries that were given up."""

from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import Field, StringConstraints

from streamd.errors import NotFoundError
from streamd.records.alerts import ID_PATTERN
from streamd.records.base import Name, Record
from streamd.records.deliveries import FailedDelivery, FailedMessage, Failure
from streamd.server.roles import needs
from streamd.server.services import Given, Services
from streamd.store.outbox import MOST_FAILED

router = APIRouter(tags=["deliveries"])

Id = Annotated[str, StringConstraints(pattern=ID_PATTERN)]


class DeliveryList(Record):
    deliveries: list[FailedDelivery]
    next: str | None
    """The `before` that gives the next page, if there may be one."""


class Chosen(Record):
    """With neither, every failed delivery."""

    ids: list[Id] | None = Field(None, max_length=MOST_FAILED)
    receiver: Name | None = None


class Count(Record):
    count: int


@router.get("/deliveries/failed")
async def list_failed(
    services: Given,
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
    before: Annotated[str | None, Query(pattern=ID_PATTERN)] = None,
) -> DeliveryList:
    """Newest first."""
    ids = await services.receivers.outbox.failed_ids(before, limit)
    views = list(map(_view, await services.receivers.outbox.failed(ids)))
    return DeliveryList(deliveries=views, next=ids[-1] if len(ids) == limit else None)


@router.post("/deliveries/failed/resend", dependencies=[needs("rules")])
async def resend(services: Given, chosen: Chosen) -> Count:
    """Each is queued anew, under the id that it had."""
    failed = await _find(services, chosen)
    await services.receivers.resend(failed)
    return Count(count=len(failed))


@router.post("/deliveries/failed/dismiss", dependencies=[needs("rules")])
async def dismiss(services: Given, chosen: Chosen) -> Count:
    if failed := await _find(services, chosen):
        await services.receivers.outbox.replace_failed([each.id for each in failed])
    return Count(count=len(failed))


async def _find(services: Services, chosen: Chosen) -> list[FailedMessage]:
    outbox = services.receivers.outbox
    ids = await outbox.failed_ids() if chosen.ids is None else sorted(set(chosen.ids))
    found = await outbox.failed(ids)
    if missing := set(chosen.ids or ()).difference(each.id for each in found):
        raise NotFoundError(f"there is no failed delivery {min(missing)}")
    return [each for each in found if chosen.receiver in (None, each.receiver)]


def _view(failed: FailedMessage) -> FailedDelivery:
    alerts = [notice.alert for notice in failed.message.notices]
    return FailedDelivery(
        **{field: getattr(failed, field) for field in Failure.model_fields},
        rule=alerts[0].rule,
        state=alerts[0].state,
        alerts=[alert.id for alert in alerts],
        streams=sorted({alert.stream for alert in alerts}),
    )
