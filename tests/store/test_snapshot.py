"""Every kind of key, out of Redis as plain values and back in."""

import msgpack

from streamd.store import keys, snapshot


def test_every_kind_of_key_comes_back_as_it_was(client):
    kept = {name: f"{keys.PREFIX}new:{name}" for name in ("text", "list", "set", "zset", "log")}
    client.set(kept["text"], b"\xff\x00", ex=1000)
    client.rpush(kept["list"], *range(2500))
    client.sadd(kept["set"], "one")
    client.zadd(kept["zset"], {"third": 1 / 3, "last": float("inf")})
    ids = [client.xadd(kept["log"], {"number": number}) for number in range(4)]
    client.xgroup_create(kept["log"], "readers", "0")
    client.xreadgroup("readers", "me", {kept["log"]: ">"}, count=2)
    client.xack(kept["log"], "readers", ids[1])
    client.xdel(kept["log"], ids[3])
    client.xgroup_create(f"{keys.PREFIX}new:empty", "readers", mkstream=True)
    client.mset({keys.memory("a"): "transient", "another program's": "key"})
    before = snapshot.read(client)
    assert keys.STREAMS.encode() in [key.name for key in before]

    client.set(f"{keys.PREFIX}later", "made since")
    client.rpush(kept["list"], "made since")
    snapshot.replace(client, [snapshot.Key(*key) for key in msgpack.unpackb(msgpack.packb(before))])

    assert sorted(snapshot.read(client)) == sorted(before)
    assert not client.exists(keys.memory("a"), keys.EVENTS, f"{keys.PREFIX}later")
    assert client.get("another program's") == b"key"
    assert 0 < client.ttl(kept["text"]) <= 1000
    assert client.lrange(kept["list"], 0, -1) == [b"%d" % number for number in range(2500)]
    assert client.zscore(kept["zset"], "third") == 1 / 3
    assert client.xinfo_stream(kept["log"])["last-generated-id"] == ids[3]
    assert client.xpending(kept["log"], "readers")["max"] == ids[0]
    ((_, unread),) = client.xreadgroup("readers", "me", {kept["log"]: ">"})
    assert unread == [(ids[2], {b"number": b"2"})]
