"""Times for which some alerts are kept, but not delivered."""

import secrets
from datetime import UTC

from fastapi import APIRouter

from streamd.errors import InvalidError
from streamd.records.base import Record
from streamd.records.silences import NewSilence, Silence
from streamd.server.roles import needs
from streamd.server.services import Given

router = APIRouter(tags=["silences"])


class SilenceList(Record):
    silences: list[Silence]


@router.get("/silences")
async def list_silences(services: Given) -> SilenceList:
    """Those in force, the soonest to end first."""
    return SilenceList(silences=await services.silences.all())


@router.post("/silences", status_code=201, dependencies=[needs("rules")])
async def add_silence(services: Given, new: NewSilence) -> Silence:
    await services.catalog.streams.require(new.streams)
    known = {rule.name for rule in await services.catalog.rules.all()}
    if unknown := [name for name in new.rules if name not in known]:
        raise InvalidError(f"there is no rule named '{unknown[0]}'")
    terms = new.model_dump(exclude={"ends_at", "for_seconds"})
    silence = Silence(**terms, id=secrets.token_hex(4), ends_at=new.end.astimezone(UTC))
    await services.silences.add(silence)
    services.scheduler.rules_changed.set()
    return silence


@router.delete("/silences/{silence_id}", status_code=204, dependencies=[needs("rules")])
async def remove_silence(services: Given, silence_id: str) -> None:
    """What it covered and is still firing is then delivered."""
    await services.silences.remove(silence_id)
