"""Take a period out of what Redis holds of the streams' pictures."""

import asyncio

import msgpack

from streamd.core.scenes import Period
from streamd.errors import UnavailableError
from streamd.store import keys
from streamd.store.connection import AsyncClient
from streamd.store.history_state import Erasure
from streamd.store.novelty import without
from streamd.store.reports import unpack_report

_POLL_SECONDS = 0.05


async def erase_samples(client: AsyncClient, erasure: Erasure) -> None:
    """Every stream's samples leave the log of events, which no scheduler reads twice."""
    period = erasure.period
    await client.xtrim(keys.EVENTS, minid=erasure.event, approximate=False)
    registered = {name.decode() for name in await client.hkeys(keys.STREAMS)}
    for stream in filter(period.is_on, registered):
        await _erase_from(client, stream, period)


async def rewrite_log(client: AsyncClient) -> None:
    """Redis's file holds every write since it was last rewritten, deleted or not."""
    await _rewritten(client)
    await client.bgrewriteaof()
    if not await _rewritten(client):
        raise UnavailableError("Redis could not rewrite its file: is the disk full?")


async def _erase_from(client: AsyncClient, stream: str, period: Period) -> None:
    recent, memory, normality = (key(stream) for key in (keys.recent, keys.memory, keys.normality))
    shown = [unpack_report(each[1:]).sample.shown_at for each in await client.lrange(recent, 0, -1)]
    if shown and min(shown) <= period.until and max(shown) >= period.since:
        await client.delete(recent)  # A live stream's worker then encodes its picture afresh.
        if stored := await client.get(memory):
            time, shown_at, _, *place = msgpack.unpackb(stored)
            await client.set(memory, msgpack.packb((time, shown_at, [], *place)), xx=True)
    if stored := await client.get(normality):
        await client.set(normality, without(stored, period), xx=True)


async def _rewritten(client: AsyncClient) -> bool:
    while True:
        info = await client.info("persistence")
        if not (info["aof_rewrite_in_progress"] or info["aof_rewrite_scheduled"]):
            return bool(info["aof_last_bgrewrite_status"] == "ok")
        await asyncio.sleep(_POLL_SECONDS)
