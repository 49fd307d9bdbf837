"""What Prometheus scrapes."""

from pathlib import Path

from fastapi import APIRouter, Response
from prometheus_client import CONTENT_TYPE_LATEST

from streamd.delivery.metrics import delivery_gauges
from streamd.registry.status import Statuses
from streamd.server.metrics import Metrics, disk_gauges, fault_gauges
from streamd.store.catalog import Catalog
from streamd.store.fleet import Fleet
from streamd.store.outbox import Outbox


def routes(
    metrics: Metrics,
    catalog: Catalog,
    fleet: Fleet,
    statuses: Statuses,
    outbox: Outbox,
    data_dir: Path,
) -> APIRouter:
    router = APIRouter(tags=["health"])

    @router.get("/metrics", response_class=Response)
    async def get_metrics() -> Response:
        streams = await fleet.statuses(list((await catalog.read()).streams.values()))
        gauges = disk_gauges(data_dir) + await delivery_gauges(outbox)
        gauges += fault_gauges(await statuses.rules(), await statuses.silences())
        text = metrics.render(streams, (await fleet.workers()).values(), gauges)
        return Response(text, media_type=CONTENT_TYPE_LATEST)

    return router
