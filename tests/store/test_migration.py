"""What earlier releases stored opens whole."""

import hashlib
import json

import numpy as np

from streamd.migration import migrate
from streamd.store import keys
from streamd.store.alert_log import AlertLog
from streamd.store.catalog import Catalog
from streamd.store.encodings import ExampleEncodings
from streamd.store.pipeline import stored_pipeline

STREAM = {
    "name": "porch",
    "url": "rtsp://admin:secret@192.0.2.1/main",
    "tags": ["outside"],
    "paused": False,
    "origin": "api",
}
RULE = {
    "streams": [],
    "tags": ["outside"],
    "query": "a person",
    "sensitivity": "normal",
    "for_seconds": 3.0,
    "name": "visitor",
    "paused": False,
    "origin": "api",
}
PIPELINE = {
    "model": "google/siglip2-base-patch16-224",
    "memory": "welling",
    "memory_m": 4.0,
    "memory_n": 10,
    "memory_leak": None,
    "budget": 0.7,
}
FIRING = {
    "id": "06650f2c3d4e5fa1b2c3",
    "rule": "visitor",
    "query": "a person",
    "stream": "porch",
    "state": "firing",
    "score": 0.93,
    "started_at": "2026-12-01T10:00:00.250000Z",
    "ended_at": None,
}
RESOLVED = FIRING | {
    "id": "06650f2c3d0000a1b2c3",
    "state": "resolved",
    "ended_at": "2026-12-01T10:00:09Z",
}


def write_format_1(client):
    client.flushall()
    client.mset({"streamd:format": 1, "streamd:pipeline": json.dumps(PIPELINE)})
    client.hset("streamd:streams", "porch", json.dumps(STREAM))
    client.hset("streamd:rules", "visitor", json.dumps(RULE))
    client.hset("streamd:concepts", "forklift", bytes(1536))
    client.sadd("streamd:alerts:open", FIRING["id"])
    for alert in (RESOLVED, FIRING):
        client.hset("streamd:alerts", alert["id"], json.dumps(alert))
        client.zadd("streamd:alerts:order", {alert["id"]: 0})
        client.xadd("streamd:alerts:events", {"alert": json.dumps(alert)})


def holds(record, fields):
    return fields.items() <= record.model_dump(mode="json", context={"reveal": True}).items()


def test_format_1_opens_whole_even_if_its_migration_was_cut_short(client, ask):
    write_format_1(client)
    for _ in range(2):
        client.set(keys.FORMAT, 1)
        migrate(client)
        assert int(client.get(keys.FORMAT)) == keys.FORMAT_VERSION

    async def check(each):
        registered, log = await Catalog(each).read(), AlertLog(each, "server")
        assert holds(registered.stream("porch"), STREAM)
        assert holds(registered.rule("visitor"), RULE)
        assert registered.concepts == {"forklift": bytes(1536)}
        firing, resolved = await log.page(10)
        assert holds(firing, FIRING) and holds(resolved, RESOLVED)
        assert await log.page(10, rule="visitor", streams=["porch"], state="resolved") == [resolved]
        assert await log.open() == [firing]
        assert [event.alert for event in await log.events_after("0")] == [resolved, firing]

    ask(check)
    assert holds(stored_pipeline(client), PIPELINE)


def test_format_2s_rules_keep_their_meaning(client):
    queries = {"bare": "a man without a hat @gate", "door": "someone at the door", "bad": "cat AND"}
    rules = {name: RULE | {"name": name, "query": query} for name, query in queries.items()}
    rules["down"] = RULE | {"name": "down", "query": "", "kind": "down"}
    client.hset(keys.RULES, mapping={name: json.dumps(rule) for name, rule in rules.items()})
    man, hat = {"seen": "man", "zone": "gate"}, {"seen": "a hat", "zone": "gate"}
    rules["bare"]["reading"] = {"and": [man, {"not": hat}]}
    rules["door"]["reading"] = {"seen": "someone at the door"}
    for _ in range(2):
        client.set(keys.FORMAT, 2)
        migrate(client)
        assert {name: json.loads(client.hget(keys.RULES, name)) for name in rules} == rules


def test_format_2s_examples_keep_their_embeddings_and_its_samples_go(client, ask):
    embedding, mark = np.arange(4, dtype=np.float32), hashlib.sha256(b"model").digest()[:8]
    client.hset(keys.EXAMPLE_ENCODINGS, "cat", mark + embedding.astype("<f2").tobytes())
    client.rpush(keys.recent("porch"), b"e\x9a")
    for _ in range(2):
        client.set(keys.FORMAT, 2)
        migrate(client)
    found = ask(lambda each: ExampleEncodings(each, "model").get(["cat"]))
    assert found["cat"].encoding.embedding.tolist() == embedding.tolist()
    assert not client.exists(keys.recent("porch"))
