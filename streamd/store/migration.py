"""Bring what an earlier release stored up to this one's format."""

import logging
from collections.abc import Callable

from streamd.errors import UnavailableError
from streamd.store import keys
from streamd.store.alert_index import build_indexes
from streamd.store.connection import Client, RedisError, explain

log = logging.getLogger(__name__)


def migrate(client: Client) -> None:
    """Each step can be run twice, so one that was cut short is finished at the next start."""
    try:
        stored = client.set(keys.FORMAT, keys.FORMAT_VERSION, nx=True, get=True)
    except RedisError as error:  # This is a process's first write.
        raise UnavailableError(explain(error)) from None
    for version in range(int(stored or keys.FORMAT_VERSION), keys.FORMAT_VERSION):
        log.info("Bringing the stored data from format %d to %d", version, version + 1)
        _STEPS[version](client)
        client.set(keys.FORMAT, version + 1)


def _from_1(client: Client) -> None:
    """Records open as they are, since each new field has a default."""
    build_indexes(client)


_STEPS: dict[int, Callable[[Client], None]] = {1: _from_1}
