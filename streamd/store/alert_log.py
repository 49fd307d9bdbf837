"""The standing rules' alerts, and the lease of the one scheduler that may write them."""

from collections.abc import AsyncIterator
from dataclasses import dataclass

from streamd.records.alerts import Alert
from streamd.store import keys
from streamd.store.connection import AsyncClient
from streamd.store.feed import last_id, was_trimmed_after

_PAGE = 500

# A lease that lapsed, with nobody taking it meanwhile, counts as unbroken.
_LEAD = f"""
local holder = redis.call('GET', KEYS[1])
if holder and holder ~= ARGV[1] then return 'other' end
redis.call('SET', KEYS[1], ARGV[1], 'PX', {keys.LEASE_MILLISECONDS})
return redis.call('SET', '{keys.LAST_SCHEDULER}', ARGV[1], 'GET') == ARGV[1] and 'kept' or 'taken'
"""

_RESIGN = "if redis.call('GET', KEYS[1]) == ARGV[1] then redis.call('DEL', KEYS[1]) end"

_WRITE = f"""
if redis.call('GET', KEYS[1]) ~= ARGV[1] then return 0 end
for index = 2, #ARGV, 3 do
    local id, state, alert = unpack(ARGV, index, index + 2)
    -- A retried call adds nothing: an alert fires only when new, and resolves only when open.
    if redis.call('HEXISTS', '{keys.ALERTS}', id) == 0
            or (state == 'resolved' and redis.call('SISMEMBER', '{keys.OPEN_ALERTS}', id) == 1) then
        redis.call('HSET', '{keys.ALERTS}', id, alert)
        redis.call('ZADD', '{keys.ALERT_ORDER}', 0, id)
        redis.call(state == 'firing' and 'SADD' or 'SREM', '{keys.OPEN_ALERTS}', id)
        redis.call('XADD', '{keys.ALERT_EVENTS}', 'MAXLEN', '~', {2 * keys.MOST_ALERTS}, '*',
            'alert', alert)
    end
end
local excess = redis.call('ZCARD', '{keys.ALERT_ORDER}') - {keys.MOST_ALERTS}
        - redis.call('SCARD', '{keys.OPEN_ALERTS}')
local rank = 0
while excess > 0 do
    local id = redis.call('ZRANGE', '{keys.ALERT_ORDER}', rank, rank)[1]
    if redis.call('SISMEMBER', '{keys.OPEN_ALERTS}', id) == 1 then
        rank = rank + 1
    else
        redis.call('ZREM', '{keys.ALERT_ORDER}', id)
        redis.call('HDEL', '{keys.ALERTS}', id)
        excess = excess - 1
    end
end
return 1
"""


@dataclass(frozen=True)
class AlertEvent:
    event_id: str
    alert: Alert


class AlertLog:
    def __init__(self, client: AsyncClient, scheduler: str) -> None:
        self._client = client
        self._scheduler = scheduler
        self._lead, self._resign, self._write = map(
            client.register_script, (_LEAD, _RESIGN, _WRITE)
        )

    async def lead(self) -> str:
        """Take or renew the lease: newly 'taken', 'kept', or held by some 'other'."""
        return str((await self._lead([keys.SCHEDULER_LEASE], [self._scheduler])).decode())

    async def resign(self) -> None:
        await self._resign([keys.SCHEDULER_LEASE], [self._scheduler])

    async def write(self, alerts: list[Alert]) -> bool:
        """Store alerts and their events in one step. False if this is not the leader."""
        fields = [
            each for alert in alerts for each in (alert.id, alert.state, alert.model_dump_json())
        ]
        return bool(await self._write([keys.LAST_SCHEDULER], [self._scheduler, *fields]))

    async def open(self) -> list[Alert]:
        """Newest first."""
        return await self._load(sorted(await self._client.smembers(keys.OPEN_ALERTS), reverse=True))

    async def newest_first(self, before: str | None, page: int = _PAGE) -> AsyncIterator[Alert]:
        upper = f"({before}" if before else "+"
        while ids := await self._client.zrevrangebylex(keys.ALERT_ORDER, upper, "-", 0, page):
            for alert in await self._load(ids):
                yield alert
            upper, page = f"({ids[-1].decode()}", _PAGE

    async def last_event_id(self) -> str:
        return await last_id(self._client, keys.ALERT_EVENTS)

    async def has_lost_events_after(self, event_id: str) -> bool:
        return bool(await self._client.exists(keys.ALERT_EVENTS)) and await was_trimmed_after(
            self._client, keys.ALERT_EVENTS, event_id
        )

    async def events_after(self, event_id: str, wait: bool = False) -> list[AlertEvent]:
        found = await self._client.xread(
            {keys.ALERT_EVENTS: event_id}, _PAGE, 1000 if wait else None
        )
        return [
            AlertEvent(found_id.decode(), Alert.model_validate_json(fields[b"alert"]))
            for _, entries in found
            for found_id, fields in entries
        ]

    async def _load(self, ids: list[bytes]) -> list[Alert]:
        stored = await self._client.hmget(keys.ALERTS, ids) if ids else []
        return [Alert.model_validate_json(each) for each in stored if each]
