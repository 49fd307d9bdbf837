"""What the servers that keep history must agree on: who writes, and what is to be erased."""

import msgpack

from streamd.core.scenes import Period
from streamd.store import keys
from streamd.store.connection import AsyncClient
from streamd.store.feed import order

ERASURES = f"{keys.PREFIX}history:erasures"
ERASED = f"{keys.PREFIX}history:erased"
WRITER = f"{keys.PREFIX}history:writer:"

MOST_ERASURES = 1_000

_LEAD = f"""
local holder = redis.call('GET', KEYS[1])
if holder and holder ~= ARGV[1] then return 0 end
redis.call('SET', KEYS[1], ARGV[1], 'PX', {keys.LEASE_MILLISECONDS})
return 1
"""


class HistoryNotes:
    def __init__(self, client: AsyncClient, server: str, place: str) -> None:
        """`place` is the same for the servers that share a store, and for no others."""
        self._client, self._server, self._place = client, server, place
        self._lead = client.register_script(_LEAD)

    async def lead(self) -> bool:
        """Take or renew the right to write to this place."""
        return bool(await self._lead([WRITER + self._place], [self._server]))

    async def ask_to_erase(self, period: Period) -> str:
        """Of every place, now or when it next has a writer."""
        streams = None if period.streams is None else sorted(period.streams)
        fields = {"period": msgpack.packb((period.since, period.until, streams))}
        return str((await self._client.xadd(ERASURES, fields, maxlen=MOST_ERASURES)).decode())

    async def erasures(self) -> dict[str, Period]:
        """Those that this place has yet to make, oldest first."""
        found = {}
        for event_id, fields in await self._client.xrange(ERASURES, f"({await self._last()}"):
            since, until, streams = msgpack.unpackb(fields[b"period"])
            named = None if streams is None else frozenset(streams)
            found[event_id.decode()] = Period(since, until, named)
        return found

    async def note_erased(self, event_id: str) -> None:
        await self._client.hset(ERASED, self._place, event_id)

    async def has_erased(self, event_id: str) -> bool:
        return order(await self._last()) >= order(event_id)

    async def _last(self) -> str:
        return str((await self._client.hget(ERASED, self._place) or b"0-0").decode())
