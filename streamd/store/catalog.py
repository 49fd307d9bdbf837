"""What users register: streams, rules and concepts. Each change is announced as it is written."""

import time
from collections.abc import Iterable
from typing import Generic, Literal, TypeVar

from streamd.core.codec import pack_vector
from streamd.core.sample import Floats
from streamd.errors import ConflictError, InvalidError, NotFoundError, UnavailableError
from streamd.records.base import MOST_STREAMS, REVEAL
from streamd.records.concepts import MOST_CONCEPTS
from streamd.records.pipeline import Pipeline
from streamd.records.receivers import Receiver
from streamd.records.rules import MOST_RULES, Rule
from streamd.records.streams import Status, Stream
from streamd.records.workers import WorkerInfo, ties
from streamd.store import keys
from streamd.store.assignments import ADD_EVENT, LIVE_WORKERS
from streamd.store.connection import AsyncClient, Client
from streamd.store.durability import why_unwritable

Mode = Literal["new", "existing", "any"]
Named = TypeVar("Named", Stream, Rule, Receiver)

_ANNOUNCE = f"""
redis.call('INCR', '{keys.REVISION}')
redis.call({ADD_EVENT}, ARGV[2], ARGV[1])
redis.call('PUBLISH', '{keys.WAKE_CHANNEL}', '')
return 'done'
"""

_PUT = f"""
local stored = redis.call('HGET', KEYS[1], ARGV[1])
if stored and ARGV[4] == 'new' then return 'taken' end
if not stored and ARGV[4] == 'existing' then return 'missing' end
if not stored and redis.call('HLEN', KEYS[1]) >= tonumber(ARGV[5]) then return 'full' end
if stored == ARGV[3] then return 'done' end
redis.call('HSET', KEYS[1], ARGV[1], ARGV[3])
if KEYS[1] == '{keys.STREAMS}' and not cjson.decode(ARGV[3]).paused then
    redis.call('SREM', '{keys.SET_ASIDE}', ARGV[1])
end
{_ANNOUNCE}
"""

_REMOVE = f"""
if redis.call('HDEL', KEYS[1], ARGV[1]) == 0 then return 'missing' end
if KEYS[1] == '{keys.STREAMS}' then
    redis.call('HDEL', '{keys.STATUS}', ARGV[1])
    redis.call('HDEL', '{keys.CRASHES}', ARGV[1])
    redis.call('SREM', '{keys.SET_ASIDE}', ARGV[1])
    redis.call('ZREM', '{keys.HOLDERS}', ARGV[1])
    redis.call('DEL', unpack(KEYS, 2))
end
{_ANNOUNCE}
"""

_TAKING_OVER_MILLISECONDS = 1_500
_POLL_SECONDS = 0.1

_SET_ASIDE = "it was set aside, since its video crashed a worker twice. Resume it to try again"


class _Table:
    def __init__(self, client: AsyncClient, key: str, noun: str, limit: int) -> None:
        self._client, self._key, self._noun, self._limit = client, key, noun, limit
        self._put = client.register_script(_PUT)
        self._remove = client.register_script(_REMOVE)

    async def remove(self, name: str) -> None:
        result = await self._remove(
            [self._key, *self._state_keys(name)], [name, f"no-{self._noun}"]
        )
        self._raise_for(result, name)

    def _state_keys(self, name: str) -> list[str]:
        """Those that go when it is removed."""
        return []

    async def _write(self, name: str, value: str | bytes, mode: Mode) -> None:
        result = await self._put([self._key], [name, self._noun, value, mode, self._limit])
        self._raise_for(result, name)

    def _raise_for(self, result: bytes, name: str) -> None:
        if result == b"taken":
            raise ConflictError(f"a {self._noun} named '{name}' exists already")
        if result == b"missing":
            raise NotFoundError(f"there is no {self._noun} named '{name}'")
        if result == b"full":
            raise InvalidError(f"the limit of {self._limit:,} {self._noun}s is reached")


class Records(_Table, Generic[Named]):
    def __init__(self, client: AsyncClient, key: str, kind: type[Named], limit: int) -> None:
        super().__init__(client, key, kind.__name__.lower(), limit)
        self._kind: type[Named] = kind
        self._parsed: dict[bytes, Named] = {}

    async def put(self, record: Named, mode: Mode) -> None:
        text = record.model_dump_json(context=REVEAL)
        self._kind.model_validate_json(text)  # One that could not be read back would stop us all.
        await self._write(record.name, text, mode)

    async def find(self, name: str) -> Named | None:
        stored = await self._client.hget(self._key, name)
        return self._kind.model_validate_json(stored) if stored else None

    async def get(self, name: str) -> Named:
        if record := await self.find(name):
            return record
        raise NotFoundError(f"there is no {self._noun} named '{name}'")

    async def all(self) -> list[Named]:
        """Callers share these records, and must not change them."""
        self._parsed = {
            text: self._parsed.get(text) or self._kind.model_validate_json(text)
            for text in await self._client.hvals(self._key)
        }
        return sorted(self._parsed.values(), key=lambda record: record.name)


class Streams(Records[Stream]):
    async def require(self, names: Iterable[str]) -> None:
        """A rule on a misspelt stream would be silent for ever."""
        if names := list(names):
            for name, stored in zip(names, await self._client.hmget(self._key, names), strict=True):
                if not stored:
                    raise InvalidError(f"there is no stream named '{name}'")

    def _state_keys(self, name: str) -> list[str]:
        return [keys.recent(name), keys.memory(name), keys.normality(name)]


class Concepts(_Table):
    """Names with their embeddings. An embedding is empty until the model in use has made it."""

    async def put(self, name: str, embedding: Floats) -> None:
        await self._write(name, pack_vector(embedding), "any")

    async def names(self) -> list[str]:
        return sorted(name.decode() for name in await self._client.hkeys(self._key))

    async def unembedded(self) -> list[str]:
        stored = await self._client.hgetall(self._key)
        return [name.decode() for name, embedding in stored.items() if not embedding]


class Catalog:
    def __init__(self, client: AsyncClient) -> None:
        self._client = client
        self._live_workers = client.register_script(LIVE_WORKERS)
        self.streams = Streams(client, keys.STREAMS, Stream, MOST_STREAMS)
        self.rules = Records(client, keys.RULES, Rule, MOST_RULES)
        self.concepts = Concepts(client, keys.CONCEPTS, "concept", MOST_CONCEPTS)

    async def workers(self) -> dict[str, WorkerInfo]:
        found = map(WorkerInfo.model_validate_json, await self._live_workers())
        return {info.name: info for info in found}

    async def idlest_worker(self) -> str:
        if not (workers := await self.workers()):
            raise UnavailableError("no worker is running yet")
        return min(workers.values(), key=lambda worker: (worker.behind, worker.streams)).name

    async def statuses(self, streams: list[Stream]) -> list[Status]:
        """What each stream's worker last said, if that worker is still there."""
        workers = await self.workers()
        names = [stream.name for stream in streams]
        stored = await self._client.hmget(keys.STATUS, names) if names else []
        set_aside = {name.decode() for name in await self._client.smembers(keys.SET_ASIDE)}
        absence = (
            "" if workers else await why_unwritable(self._client) or "no worker is running yet"
        )
        statuses = []
        for stream, text in zip(streams, stored, strict=True):
            status = Status.model_validate_json(text) if text else None
            if stream.paused and stream.name in set_aside:
                status = Status(state="down", reason=_SET_ASIDE)
            elif stream.paused:
                status = Status(state="paused", reason="it was paused")
            elif status is None or status.worker not in workers:
                status = Status(reason=absence or _why_unclaimed(stream, workers.values()))
            statuses.append(status)
        return statuses


def _why_unclaimed(stream: Stream, workers: Iterable[WorkerInfo]) -> str:
    needed = ties(stream.tags)
    if any(worker.may_take(needed) for worker in workers):
        return "no worker has taken it yet"
    if needed:
        return f"no running worker has the tag {' and '.join(sorted(needed))}"
    return "every running worker takes only tagged streams"


def has_server(client: Client) -> bool:
    """A killed server's lease lingers, so this waits to see it renewed, or taken by another."""
    if (expiry := client.pexpiretime(keys.SCHEDULER_LEASE)) < 0:
        return False
    left = min(client.pttl(keys.SCHEDULER_LEASE), keys.LEASE_MILLISECONDS)
    deadline = time.monotonic() + (left + _TAKING_OVER_MILLISECONDS) / 1000
    while time.monotonic() < deadline:
        time.sleep(_POLL_SECONDS)
        if 0 < client.pexpiretime(keys.SCHEDULER_LEASE) != expiry:
            return True
    return False


def stored_pipeline(client: Client) -> Pipeline | None:
    stored = client.get(keys.PIPELINE)
    return Pipeline.model_validate_json(stored) if stored else None


def adopt_pipeline(client: Client, pipeline: Pipeline) -> None:
    """Make these the settings of all workers. Another model's embeddings are discarded."""
    before = stored_pipeline(client)
    if before == pipeline:
        return
    if before and has_server(client):
        differing = [name for name, value in pipeline if getattr(before, name) != value]
        raise ConflictError(
            f"another server is running on this Redis with a different {' and '.join(differing)}: "
            "give both the same settings, or stop that one first"
        )
    streams = [name.decode() for name in client.hkeys(keys.STREAMS)]
    with client.pipeline() as transaction:
        transaction.delete(keys.HOLDERS, *map(keys.memory, streams))
        if before and before.model != pipeline.model:
            transaction.delete(keys.EVENTS, *map(keys.recent, streams))
            for concept in client.hkeys(keys.CONCEPTS):
                transaction.hset(keys.CONCEPTS, concept, b"")
        transaction.set(keys.PIPELINE, pipeline.model_dump_json())
        transaction.execute()


def forget_processes(client: Client) -> None:
    """For a Redis that has just started and has no clients: end the leases that it recalls."""
    leases = client.scan_iter(keys.worker("*"), 1000)
    client.delete(keys.SCHEDULER_LEASE, keys.STATUS, keys.HOLDERS, *leases)
