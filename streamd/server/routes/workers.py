"""The workers on this Redis."""

from fastapi import APIRouter

from streamd.records.base import Record
from streamd.records.workers import WorkerInfo
from streamd.server.services import Given

router = APIRouter(tags=["streams"])


class WorkerList(Record):
    workers: list[WorkerInfo]


@router.get("/workers")
async def list_workers(services: Given) -> WorkerList:
    workers = await services.catalog.workers()
    return WorkerList(workers=[workers[name] for name in sorted(workers)])
