"""Why some rules cannot run. The leading scheduler writes it, for every server to show."""

from streamd.store import keys
from streamd.store.connection import AsyncClient


class RuleFaults:
    def __init__(self, client: AsyncClient) -> None:
        self._client = client

    async def all(self) -> dict[str, str]:
        stored = await self._client.hgetall(keys.RULE_FAULTS)
        return {rule.decode(): fault.decode() for rule, fault in stored.items()}

    async def replace(self, faults: dict[str, str]) -> None:
        async with self._client.pipeline() as transaction:
            transaction.delete(keys.RULE_FAULTS)
            if faults:
                transaction.hset(keys.RULE_FAULTS, mapping=faults)
            await transaction.execute()
