"""The workers on this Redis."""

from fastapi import APIRouter

from streamd.records.base import Record
from streamd.records.workers import WorkerInfo
from streamd.store.fleet import Fleet


class WorkerList(Record):
    workers: list[WorkerInfo]


def routes(fleet: Fleet) -> APIRouter:
    router = APIRouter(tags=["streams"])

    @router.get("/workers")
    async def list_workers() -> WorkerList:
        workers = await fleet.workers()
        return WorkerList(workers=[workers[name] for name in sorted(workers)])

    return router
