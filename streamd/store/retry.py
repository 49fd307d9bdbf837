"""Keep a step or a loop going through Redis's outages."""

import asyncio
import logging
from collections.abc import Awaitable, Callable

from streamd.store.connection import RedisError

RETRY_SECONDS = 0.5

log = logging.getLogger(__name__)


async def until_done(step: Callable[[], Awaitable[object]]) -> None:
    while True:
        try:
            await step()
            return
        except RedisError as error:
            log.debug("Redis failed, and is tried again: %s", error)
            await asyncio.sleep(RETRY_SECONDS)


async def forever(step: Callable[[], Awaitable[None]]) -> None:
    while True:
        await until_done(step)
