"""A backup of everything, made while the daemon runs."""

import asyncio
import itertools
from collections.abc import Iterator
from contextlib import closing

from fastapi import APIRouter
from fastapi.responses import StreamingResponse

from streamd.backup import save
from streamd.server.services import Given, Setup
from streamd.store.connection import connect

_ZIP = "application/zip"

router = APIRouter(tags=["backup"])


@router.post("/backup", response_class=StreamingResponse, responses={200: {"content": {_ZIP: {}}}})
async def make_backup(services: Given) -> StreamingResponse:
    """The file that `streamd restore` takes. It holds every secret but the admin token."""
    pieces = _pieces(services.setup)
    first = await asyncio.to_thread(next, pieces)  # So that a fault in Redis can still be told.
    headers = {"Content-Disposition": 'attachment; filename="streamd-backup.zip"'}
    return StreamingResponse(itertools.chain([first], pieces), headers=headers, media_type=_ZIP)


def _pieces(setup: Setup) -> Iterator[bytes]:
    with closing(connect(setup.redis_url)) as client:
        yield from save.pieces(setup.settings, client)
