"""A worker's side of the store: its leases, and the writes that they allow."""

from collections.abc import Collection
from dataclasses import dataclass

import msgpack

from streamd.core.concepts import ConceptState
from streamd.core.sample import Floats
from streamd.records.pipeline import Pipeline
from streamd.records.streams import Status, Stream
from streamd.store import keys
from streamd.store.catalog import LIVE_WORKERS
from streamd.store.connection import Client
from streamd.store.wire import Report, WorkerInfo, pack_report, unpack_report, unpack_vector

# Renews the leases held, then takes free ones up to a number. A held lease that has lapsed, as
# all do when the clock is stepped, is taken again unless another worker was quicker.
_HOLD = f"""
if redis.call('SET', '{keys.PIPELINE}', ARGV[2], 'NX') then -- Redis has come back empty.
    redis.call('SET', '{keys.FORMAT}', {keys.FORMAT_VERSION}, 'NX')
end
if redis.call('GET', '{keys.PIPELINE}') ~= ARGV[2] then return {{}} end
local held = {{}}
for index = 5, #ARGV do
    if index > 4 + tonumber(ARGV[3]) and #held >= tonumber(ARGV[4]) then break end
    local lease = '{keys.lease("")}' .. ARGV[index]
    local holder = redis.call('GET', lease)
    if (not holder or holder == ARGV[1])
            and redis.call('HEXISTS', '{keys.STREAMS}', ARGV[index]) == 1 then
        redis.call('SET', lease, ARGV[1], 'PX', {keys.LEASE_MILLISECONDS})
        table.insert(held, ARGV[index])
    end
end
return held
"""

_FENCE = "if redis.call('GET', KEYS[1]) ~= ARGV[1] then return 0 end"
_EVENT = f"'XADD', '{keys.EVENTS}', 'MAXLEN', '~', {keys.MOST_EVENTS}, '*'"

# An entry of the recent list starts with 'e' for an encoding, or 'u' for "unchanged since".
_PUBLISH = f"""
{_FENCE}
if ARGV[2] == 'u' then
    local last = redis.call('LINDEX', KEYS[2], -1)
    if not last then return 0 end
    if string.sub(last, 1, 1) == 'u' then redis.call('RPOP', KEYS[2]) end
end
redis.call('RPUSH', KEYS[2], ARGV[2] .. ARGV[3])
redis.call('LTRIM', KEYS[2], -tonumber(ARGV[5]), -1)
redis.call('SET', KEYS[3], ARGV[4])
redis.call({_EVENT}, 'sample', ARGV[3])
return 1
"""

_REPORT = f"""
{_FENCE}
redis.call('HSET', '{keys.STATUS}', ARGV[2], ARGV[3])
if ARGV[4] ~= 'live' then redis.call({_EVENT}, 'down', ARGV[2]) end
return 1
"""

_RELEASE = f"""
{_FENCE}
redis.call('DEL', KEYS[1])
redis.call('HDEL', '{keys.STATUS}', ARGV[2])
redis.call({_EVENT}, 'down', ARGV[2])
redis.call('PUBLISH', '{keys.WAKE_CHANNEL}', '')
return 1
"""


@dataclass(frozen=True)
class Remembered:
    """Where a stream's clock and concept memory stood at its last sample."""

    time: float
    shown_at: float
    concepts: ConceptState


class Holdings:
    """Each write checks its lease in the same atomic step, and says whether it was taken."""

    def __init__(self, client: Client, worker: str, pipeline: Pipeline) -> None:
        self.worker = worker
        self._client = client
        self._pipeline = pipeline.model_dump_json()
        self._hold, self._publish, self._report, self._release, self._live_workers = map(
            client.register_script, (_HOLD, _PUBLISH, _REPORT, _RELEASE, LIVE_WORKERS)
        )

    def announce(self, info: WorkerInfo) -> list[WorkerInfo]:
        """Say that this worker is alive, and return all that are."""
        with self._client.pipeline() as batch:
            batch.set(keys.worker(self.worker), info.model_dump_json(), px=keys.LEASE_MILLISECONDS)
            batch.sadd(keys.WORKERS, self.worker).execute()
        return [WorkerInfo.model_validate_json(each) for each in self._live_workers()]

    def retire(self) -> None:
        self._client.delete(keys.worker(self.worker))

    def revision(self) -> bytes | None:
        """Changes whenever a stream, rule or concept does."""
        revision: bytes | None = self._client.get(keys.REVISION)
        return revision

    def streams(self) -> dict[str, Stream]:
        found = map(Stream.model_validate_json, self._client.hvals(keys.STREAMS))
        return {stream.name: stream for stream in found}

    def concepts(self) -> dict[str, Floats]:
        stored = self._client.hgetall(keys.CONCEPTS)
        return {name.decode(): unpack_vector(data) for name, data in stored.items() if data}

    def hold(self, held: Collection[str], wanted: Collection[str], most: int) -> set[str]:
        """Renew `held`, and take from `wanted` until `most` are held. Returns all that are."""
        arguments = [self.worker, self._pipeline, len(held), most, *held, *wanted]
        return {name.decode() for name in self._hold([], arguments)}

    def release(self, stream: str) -> None:
        self._release([keys.lease(stream)], [self.worker, stream])

    def recall(self, stream: str) -> Remembered | None:
        if stored := self._client.get(keys.memory(stream)):
            return Remembered(*msgpack.unpackb(stored))
        if last := self._client.lindex(keys.recent(stream), -1):
            sample = unpack_report(last[1:]).sample
            return Remembered(sample.time, sample.shown_at, [])
        return None

    def publish(self, report: Report, concepts: ConceptState, depth: int) -> bool:
        sample = report.sample
        stream_keys = [each(sample.stream) for each in (keys.lease, keys.recent, keys.memory)]
        memory = msgpack.packb((sample.time, sample.shown_at, concepts))
        kind = "e" if sample.encoding else "u"
        arguments = [self.worker, kind, pack_report(report), memory, 2 * depth]
        return bool(self._publish(stream_keys, arguments))

    def report(self, stream: str, status: Status) -> bool:
        arguments = [self.worker, stream, status.model_dump_json(), status.state]
        return bool(self._report([keys.lease(stream)], arguments))
