"""Lists of streams, in and out."""

import asyncio
from typing import Any, Literal

from fastapi import APIRouter
from pydantic import Field

from streamd.errors import ConflictError, InvalidError
from streamd.lists import m3u, table
from streamd.lists.importer import LARGEST_LIST, Import, Refusal, judge, read
from streamd.records.base import REVEAL, Record
from streamd.records.streams import Stream
from streamd.server.roles import Role, require
from streamd.server.safeguards import body_limit
from streamd.server.services import Given

_WRITERS = {"csv": table.write, "m3u": m3u.write}
_ORIGINS: Any = {"origin": True, "zones": {"__all__": {"origin"}}}

router = APIRouter(tags=["streams"])


class Imported(Record):
    added: list[str]
    refused: list[Refusal]
    notes: list[str]


class Exported(Record):
    text: str
    streams: int
    masked: int = Field(description="How many of them cannot be imported again as they stand")


@router.post("/streams/import")
@body_limit(LARGEST_LIST)
async def import_streams(services: Given, wanted: Import) -> Imported:
    """A bad line is named, and the rest go in."""
    listing = await asyncio.to_thread(read, wanted)
    stored = await services.catalog.streams.all()
    verdicts = judge(listing, wanted.tags, stored, services.setup.media_dirs)
    result = Imported(added=[], refused=[], notes=listing.notes)
    for line, verdict in await asyncio.to_thread(lambda: list(verdicts)):
        if isinstance(verdict, str):
            result.refused.append(Refusal(line=line, error=verdict))
            continue
        try:
            if not wanted.dry_run:
                await services.catalog.streams.put(verdict, "new")
            result.added.append(verdict.name)
        except (InvalidError, ConflictError) as error:
            result.refused.append(Refusal(line=line, error=str(error)))
    return result


@router.get("/export")
async def export_streams(
    services: Given, role: Role, format: Literal["csv", "m3u"] = "csv", secrets: bool = False
) -> Exported:
    """Every stream, as `POST /streams/import` reads it."""
    if secrets:
        require(role, "admin", "an export with secrets")
    return await asyncio.to_thread(_export, await services.catalog.streams.all(), format, secrets)


def _export(streams: list[Stream], format: str, secrets: bool) -> Exported:
    shown, revealed = (
        [
            stream.model_dump(exclude=_ORIGINS, exclude_defaults=True, context=context)
            for stream in streams
        ]
        for context in (REVEAL if secrets else None, REVEAL)
    )
    masked = sum(one != other for one, other in zip(shown, revealed, strict=True))
    return Exported(text=_WRITERS[format](shown), streams=len(streams), masked=masked)
