"""Ask a worker for something, and route its answers back to whoever asked."""

import asyncio
import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from streamd.errors import UnavailableError
from streamd.store.inbox import AsyncInbox, Message
from streamd.store.retry import forever


class WorkerClient:
    def __init__(self, inbox: AsyncInbox, worker_of: Callable[[str], str]) -> None:
        self._inbox, self.worker_of = inbox, worker_of
        self._hearers: dict[str, Callable[[Message], None]] = {}

    async def run(self) -> None:
        await forever(self._receive)

    @contextmanager
    def conversation(self, hear: Callable[[Message], None]) -> Iterator[str]:
        """An id, under which answers reach `hear` until the block ends."""
        conversation = secrets.token_hex(8)
        self._hearers[conversation] = hear
        try:
            yield conversation
        finally:
            del self._hearers[conversation]

    async def tell(self, worker: str, conversation: str, request: Message) -> None:
        if not await self._inbox.send(
            worker, request | {"id": conversation, "from": self._inbox.name}
        ):
            raise UnavailableError("the worker has gone")

    async def ask(self, worker: str, request: Message, seconds: float) -> Message:
        answers: asyncio.Queue[Message] = asyncio.Queue()
        with self.conversation(answers.put_nowait) as conversation:
            await self.tell(worker, conversation, request)
            try:
                return await asyncio.wait_for(answers.get(), seconds)
            except TimeoutError:
                raise UnavailableError(f"the worker gave no answer in {seconds:.0f} s") from None

    async def _receive(self) -> None:
        async for message in self._inbox.receive():
            if hear := self._hearers.get(message["id"]):
                hear(message)
