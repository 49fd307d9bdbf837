"""The workers on this Redis."""

from fastapi import APIRouter
from pydantic import Field

from streamd.records.base import Record
from streamd.records.workers import WorkerInfo
from streamd.store.fleet import Fleet


class WorkerList(Record):
    workers: list[WorkerInfo]
    fault: str | None = Field(description="Why none is running, if none can start")


def routes(fleet: Fleet) -> APIRouter:
    router = APIRouter(tags=["streams"])

    @router.get("/workers")
    async def list_workers() -> WorkerList:
        workers = await fleet.workers()
        listed = [workers[name] for name in sorted(workers)]
        return WorkerList(workers=listed, fault=await fleet.why_no_worker())

    return router
