"""Descriptions, examples and answers, and the encodings of their pictures."""

import hashlib
from collections.abc import Mapping, Sequence
from typing import Generic, TypeVar

from streamd.core.codec import pack_encoding, unpack_encoding
from streamd.core.sample import Encoding
from streamd.records.concepts import Description
from streamd.records.teaching import Answer, Example
from streamd.store import keys
from streamd.store.connection import AsyncClient

DIGEST_BYTES = 8
"""Of the model's digest, before each encoding."""

_CHANGED = {"concept": ""}

Kept = TypeVar("Kept", Description, Example, Answer)


class Table(Generic[Kept]):
    """Each change is announced, as that of a concept."""

    def __init__(self, client: AsyncClient, key: str, kind: type[Kept]) -> None:
        self._client, self._key = client, key
        self._kind: type[Kept] = kind
        self._parsed: dict[bytes, Kept] = {}

    async def all(self) -> list[Kept]:
        self._parsed = {
            text: self._parsed.get(text) or self._kind.model_validate_json(text)
            for text in await self._client.hvals(self._key)
        }
        return list(self._parsed.values())

    async def put(self, name: str, record: Kept) -> None:
        async with self._client.pipeline() as transaction:
            transaction.hset(self._key, name, record.model_dump_json())
            await transaction.xadd(keys.EVENTS, _CHANGED, maxlen=keys.MOST_EVENTS).execute()

    async def remove(self, *names: str) -> None:
        async with self._client.pipeline() as transaction:
            transaction.hdel(self._key, *names)
            if self._kind is not Description:
                transaction.hdel(keys.EXAMPLE_ENCODINGS, *names)
            await transaction.xadd(keys.EVENTS, _CHANGED, maxlen=keys.MOST_EVENTS).execute()


class TeachingStore:
    def __init__(self, client: AsyncClient, model: str) -> None:
        self._client = client
        self._digest = hashlib.sha256(model.encode()).digest()[:DIGEST_BYTES]
        self.descriptions = Table(client, keys.DESCRIPTIONS, Description)
        self.examples = Table(client, keys.EXAMPLES, Example)
        self.answers = Table(client, keys.ANSWERS, Answer)

    async def encodings(self, ids: Sequence[str]) -> dict[str, Encoding]:
        """Those that the model in use has made."""
        stored = await self._client.hmget(keys.EXAMPLE_ENCODINGS, ids) if ids else []
        return {
            name: unpack_encoding(data.removeprefix(self._digest))
            for name, data in zip(ids, stored, strict=True)
            if data and data.startswith(self._digest)
        }

    async def put_encodings(self, encodings: Mapping[str, Encoding]) -> None:
        packed = {name: self._digest + pack_encoding(each) for name, each in encodings.items()}
        async with self._client.pipeline() as transaction:
            transaction.hset(keys.EXAMPLE_ENCODINGS, mapping=packed)
            await transaction.xadd(keys.EVENTS, _CHANGED, maxlen=keys.MOST_EVENTS).execute()
