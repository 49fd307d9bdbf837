"""Named tokens, each under a digest of its secret. The secret itself is kept nowhere."""

from collections.abc import Sequence

from streamd.errors import ConflictError, InvalidError, NotFoundError
from streamd.records.tokens import MOST_TOKENS, Token
from streamd.store import keys
from streamd.store.connection import AsyncClient

_FIND_BY_NAME = f"""
local stored, found = redis.call('HGETALL', '{keys.TOKENS}'), nil
for index = 1, #stored, 2 do
    if cjson.decode(stored[index + 1]).name == ARGV[1] then found = stored[index] end
end
"""

_ADD = f"""{_FIND_BY_NAME}
if found == ARGV[2] then return 'done' end
if found then return 'taken' end
if #stored / 2 >= {MOST_TOKENS} then return 'full' end
redis.call('HSET', '{keys.TOKENS}', ARGV[2], ARGV[3])
return 'done'
"""

_REMOVE = f"""{_FIND_BY_NAME}
return found and redis.call('HDEL', '{keys.TOKENS}', found)
"""


class Tokens:
    def __init__(self, client: AsyncClient) -> None:
        self._client = client
        self._add = client.register_script(_ADD)
        self._remove = client.register_script(_REMOVE)

    async def add(self, digest: str, token: Token) -> None:
        result = await self._add(args=[token.name, digest, token.model_dump_json()])
        if result == b"taken":
            raise ConflictError(f"a token named '{token.name}' exists already")
        if result == b"full":
            raise InvalidError(f"the limit of {MOST_TOKENS:,} tokens is reached")

    async def remove(self, name: str) -> None:
        if not await self._remove(args=[name]):
            raise NotFoundError(f"there is no token named '{name}'")

    async def find(self, digest: str) -> Token | None:
        stored = await self._client.hget(keys.TOKENS, digest)
        return Token.model_validate_json(stored) if stored else None

    async def all(self) -> list[Token]:
        found = map(Token.model_validate_json, await self._client.hvals(keys.TOKENS))
        return sorted(found, key=lambda token: token.name)

    async def revoked(self, digests: Sequence[str]) -> list[str]:
        stored = await self._client.hmget(keys.TOKENS, digests) if digests else []
        return [digest for digest, token in zip(digests, stored, strict=True) if not token]
