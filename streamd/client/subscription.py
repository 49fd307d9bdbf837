"""Follow one websocket subscription through lost connections."""

import json
import time
from collections.abc import Callable, Iterator
from ssl import SSLContext
from typing import Any

from websockets.exceptions import InvalidStatus, WebSocketException
from websockets.sync.client import connect

from streamd.errors import InvalidError, StreamdError, UnavailableError

_FIRST_RETRY = 0.25
_LONGEST_RETRY = 5.0


def follow(
    url: str,
    headers: dict[str, str],
    tls: SSLContext | None,
    request: dict[str, Any],
    on_lost: Callable[[], None],
) -> Iterator[dict[str, Any]]:
    """Only the first connection may fail. The standing rules' alerts resume with none lost."""
    request, delay, has_connected = {"id": "1"} | request, _FIRST_RETRY, False
    while True:
        try:
            with connect(url, additional_headers=headers, ssl=tls, proxy=None) as socket:
                socket.send(json.dumps(request))
                has_connected, delay = True, _FIRST_RETRY
                for message in map(json.loads, socket):
                    if message["type"] == "error":
                        if message["retry"]:
                            break
                        raise InvalidError(message["message"])
                    if "event_id" in message:
                        request["after"] = message["event_id"]
                    yield message
        except (OSError, WebSocketException) as error:
            if isinstance(error, InvalidStatus) and error.response.status_code in (401, 403):
                raise StreamdError("the token is wrong, or was revoked") from None
            if not has_connected:
                raise UnavailableError(f"cannot reach streamd at {url}: {error}") from None
        if delay == _FIRST_RETRY:
            on_lost()
        time.sleep(delay)
        delay = min(_LONGEST_RETRY, 2 * delay)
