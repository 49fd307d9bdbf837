"""Every lasting key as plain values, which any version of Redis can take back."""

from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from streamd.store import keys
from streamd.store.alert_notes import SIGNING
from streamd.store.connection import Client
from streamd.store.history_notes import ERASED, ERASURES, WRITER
from streamd.store.outbox import DELIVERIES, HEALTH
from streamd.store.roster import CRASHES, HOLDERS

_TRANSIENT = (
    keys.EVENTS,
    keys.STATUS,
    keys.WORKERS,
    keys.SCHEDULER_LEASE,
    keys.LAST_SCHEDULER,
    HOLDERS,
    CRASHES,
    keys.recent("*"),
    keys.memory("*"),
    keys.worker("*"),
    f"{keys.PREFIX}lease:*",  # In format 1.
    HEALTH,
    f"{DELIVERIES}:group:*",
    f"{WRITER}*",
    ERASURES,
    ERASED,
)
"""What running processes make again. Any other key is kept, so a new kind cannot be forgotten."""

_MADE_AT_START = (keys.FORMAT, keys.PIPELINE, keys.REVISION, SIGNING)

_ITEMS_AT_ONCE = 1_000
_EVERY = 2**31

Shape = dict[bytes, tuple[bytes, list[bytes]]]
"""Each key's type, and its consumer groups."""


class Key(NamedTuple):
    name: bytes
    kind: bytes
    expires_at: int
    """In Unix milliseconds, or negative for never."""
    value: Any


def read(client: Client) -> list[Key]:
    """All from one instant."""
    while True:
        shape = _shape(client)
        with client.pipeline() as transaction:
            for name, (kind, groups) in shape.items():
                transaction.pexpiretime(name)
                _ask(transaction, name, kind, groups)
            replies = transaction.execute(raise_on_error=False)
        if _shape(client) == shape:
            break
    if faults := [each for each in replies if isinstance(each, Exception)]:
        raise faults[0]
    rest = iter(replies)
    return [Key(name, kind, next(rest), _value(kind, rest)) for name, (kind, _) in shape.items()]


def replace(client: Client, stored: Sequence[Key]) -> None:
    """In one step, these become all of streamd's keys."""
    present = list(client.scan_iter(f"{keys.PREFIX}*", _ITEMS_AT_ONCE))
    with client.pipeline() as transaction:
        for name in {*present, *(key.name for key in stored)}:
            transaction.unlink(name)
        for key in stored:
            _write(transaction, key)
            if key.expires_at > 0:
                transaction.pexpireat(key.name, key.expires_at)
        transaction.execute()


def counts(client: Client) -> dict[str, int]:
    """Of what a user knows best."""
    named = {"streams": keys.STREAMS, "rules": keys.RULES, "alerts": keys.ALERTS}
    return {noun: client.hlen(key) for noun, key in named.items()}


def holds_records(client: Client) -> bool:
    """False for a store that a server has only been started on."""
    return any(not _is_among(name, _MADE_AT_START) for name in _shape(client))


def has_server(client: Client) -> bool:
    return bool(client.exists(keys.SCHEDULER_LEASE))


def _is_among(name: bytes, patterns: Sequence[str]) -> bool:
    return any(fnmatchcase(name, pattern.encode()) for pattern in patterns)


def _shape(client: Client) -> Shape:
    shape = {}
    for name in client.scan_iter(f"{keys.PREFIX}*", _ITEMS_AT_ONCE):
        if not _is_among(name, _TRANSIENT) and (kind := client.type(name)) != b"none":
            groups = client.xinfo_groups(name) if kind == b"stream" else []
            shape[name] = kind, [group["name"] for group in groups]
    return shape


def _ask(transaction: Client, name: bytes, kind: bytes, groups: list[bytes]) -> None:
    match kind:
        case b"string":
            transaction.get(name)
        case b"hash":
            transaction.hgetall(name)
        case b"list":
            transaction.lrange(name, 0, -1)
        case b"set":
            transaction.smembers(name)
        case b"zset":
            transaction.zrange(name, 0, -1, withscores=True)
        case _:
            transaction.xrange(name).xinfo_stream(name).xinfo_groups(name)
            for group in groups:
                transaction.xpending_range(name, group, "-", "+", _EVERY)


def _value(kind: bytes, replies: Iterator[Any]) -> Any:
    value = next(replies)
    if kind != b"stream":
        return list(value.items()) if kind == b"hash" else list(value) if kind == b"set" else value
    facts, groups = next(replies), next(replies)
    return {
        "entries": value,
        "last_id": facts["last-generated-id"],
        "added": facts["entries-added"],
        "groups": [
            (
                group["name"],
                group["last-delivered-id"],
                [(each["consumer"], each["message_id"]) for each in next(replies)],
            )
            for group in groups
        ],
    }


def _write(transaction: Client, key: Key) -> None:
    if key.kind == b"string":
        transaction.set(key.name, key.value)
    elif key.kind == b"stream":
        _write_stream(transaction, key.name, key.value)
    else:
        for start in range(0, len(key.value), _ITEMS_AT_ONCE):
            items = key.value[start : start + _ITEMS_AT_ONCE]
            match key.kind:
                case b"hash":
                    transaction.hset(key.name, mapping=dict(items))
                case b"zset":
                    transaction.zadd(key.name, dict(items))
                case b"list":
                    transaction.rpush(key.name, *items)
                case b"set":
                    transaction.sadd(key.name, *items)


def _write_stream(transaction: Client, name: bytes, stream: dict[str, Any]) -> None:
    """Ids are kept, so that a client can go on from the last event that it saw."""
    transaction.xgroup_create(name, "maker", mkstream=True).xgroup_destroy(name, "maker")
    for entry_id, fields in stream["entries"]:
        transaction.xadd(name, fields, entry_id)
    transaction.execute_command("XSETID", name, stream["last_id"], "ENTRIESADDED", stream["added"])
    for group, last_delivered, pending in stream["groups"]:
        transaction.xgroup_create(name, group, last_delivered)
        for consumer, entry_id in pending:
            transaction.xclaim(name, group, consumer, 0, [entry_id], force=True, justid=True)
