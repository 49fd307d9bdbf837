"""The HTTP API and its websocket, as methods that give the API's own JSON."""

import json
from collections.abc import Callable, Iterator
from http.client import HTTPConnection, HTTPException, HTTPSConnection, InvalidURL
from typing import Any
from urllib.parse import quote, urlencode, urlsplit

from streamd.client import discovery
from streamd.errors import STATUSES, StreamdError, UnavailableError

Json = dict[str, Any]

_TIMEOUT = 90.0  # A query may have to wait for the model to load.


class Client:
    def __init__(self, url: str | None = None, token: str | None = None) -> None:
        """Without them, STREAMD_URL and STREAMD_TOKEN; without those, the user's local daemon."""
        self.daemon = discovery.find(url, token)
        self._headers = {"Authorization": f"Bearer {self.daemon.token}"}

    def request(self, method: str, *path: str, body: Json | None = None, **parameters: Any) -> Json:
        """`request("DELETE", "streams", name)`. Raises the StreamdError that the server names."""
        given = {name: value for name, value in parameters.items() if value is not None}
        try:
            server = urlsplit(self.daemon.url)
            target = "/".join([server.path, "api/v1", *(quote(part, safe="") for part in path)])
            # The standard library's client: a better one takes longer to import than this to run.
            connection = (
                HTTPSConnection(server.netloc, timeout=_TIMEOUT, context=tls)
                if (tls := self.daemon.tls())
                else HTTPConnection(server.netloc, timeout=_TIMEOUT)
            )
            connection.request(
                method,
                f"{target}?{urlencode(given, doseq=True, errors='replace')}",
                None if body is None else json.dumps(body).encode(),
                self._headers | {"Content-Type": "application/json", "Connection": "close"},
            )
            with connection.getresponse() as response:
                status, answer = response.status, json.loads(response.read() or "{}")
        except OSError as error:
            cause = error.strerror or error
            raise UnavailableError(f"cannot reach streamd at {self.daemon.url}: {cause}") from None
        except (HTTPException, InvalidURL, ValueError):
            raise UnavailableError(f"no streamd answers at {self.daemon.url}") from None
        if status >= 300:
            fault = next((kind for kind, code in STATUSES.items() if code == status), StreamdError)
            raise fault(answer.get("error", f"the server answered {status}"))
        return dict(answer)

    def subscribe(
        self, request: Json, on_lost: Callable[[], None] = lambda: None
    ) -> Iterator[Json]:
        """One websocket subscription's messages. A lost connection is made again."""
        from streamd.client.subscription import follow  # Most commands need no websocket.

        if request["op"] == "alerts" and "after" not in request:
            request = request | {"after": self.request("GET", "alerts", limit=1)["event_id"]}
        url = f"ws{self.daemon.url.removeprefix('http')}/api/v1/ws"
        return follow(url, self._headers, self.daemon.tls(), request, on_lost)
