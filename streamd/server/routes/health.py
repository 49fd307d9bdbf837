"""What monitors ask for."""

from fastapi import APIRouter, Response
from prometheus_client import CONTENT_TYPE_LATEST

from streamd.delivery.metrics import delivery_gauges
from streamd.errors import UnavailableError
from streamd.local.data_folder import require_room
from streamd.server.metrics import disk_gauges
from streamd.server.services import Given
from streamd.store.durability import why_unwritable

router = APIRouter(tags=["health"])


@router.get("/healthz")
async def healthz() -> dict[str, str]:
    return {"status": "ok"}


@router.get("/readyz")
async def readyz(services: Given) -> dict[str, str]:
    if not services.loaded.is_set():
        raise UnavailableError(await why_unwritable(services.redis) or "the model is still loading")
    await services.queries()
    if fault := await why_unwritable(services.redis):
        raise UnavailableError(fault)
    require_room(services.setup.settings.data_dir)
    return {"status": "ready"}


@router.get("/metrics", response_class=Response)
async def metrics(services: Given) -> Response:
    catalog = services.catalog
    statuses = await catalog.statuses(await catalog.streams.all())
    gauges = disk_gauges(services.setup.settings.data_dir)
    gauges += await delivery_gauges(services.receivers.outbox)
    text = services.metrics.render(statuses, (await catalog.workers()).values(), gauges)
    return Response(text, media_type=CONTENT_TYPE_LATEST)
