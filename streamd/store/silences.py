"""The silences that have not ended yet."""

from datetime import UTC, datetime

from streamd.errors import InvalidError, NotFoundError
from streamd.records.silences import MOST_SILENCES, Silence
from streamd.store import keys
from streamd.store.connection import AsyncClient


class Silences:
    def __init__(self, client: AsyncClient) -> None:
        self._client = client
        self._parsed: dict[bytes, Silence] = {}

    async def all(self) -> list[Silence]:
        """Those that end soonest come first. Those that have ended are removed."""
        self._parsed = {
            text: self._parsed.get(text) or Silence.model_validate_json(text)
            for text in await self._client.hvals(keys.SILENCES)
        }
        found, now = sorted(self._parsed.values(), key=lambda each: each.ends_at), datetime.now(UTC)
        if ended := [each.id for each in found if each.ends_at <= now]:
            await self._client.hdel(keys.SILENCES, *ended)
        return found[len(ended) :]

    async def add(self, silence: Silence) -> None:
        if len(await self.all()) >= MOST_SILENCES:
            raise InvalidError(f"the limit of {MOST_SILENCES:,} silences is reached")
        await self._client.hset(keys.SILENCES, silence.id, silence.model_dump_json())

    async def remove(self, silence_id: str) -> None:
        if not await self._client.hdel(keys.SILENCES, silence_id):
            raise NotFoundError(f"there is no silence '{silence_id}': it may have ended")
