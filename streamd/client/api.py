"""The HTTP API and its websocket, as methods that give the API's own JSON."""

import json
from collections.abc import Iterator, Sequence
from http.client import HTTPConnection, HTTPException, HTTPSConnection, IncompleteRead
from typing import Any, Literal
from urllib.parse import quote, urlencode, urlsplit

from streamd.client import discovery
from streamd.client.replies import (
    Alert,
    AlertEvent,
    Answer,
    Example,
    Moment,
    Reply,
    Result,
    Rule,
    Stream,
    Switch,
)
from streamd.client.subscription import Subscription
from streamd.errors import STATUSES, StreamdError, UnavailableError

Json = dict[str, Any]
Names = Sequence[str]
Pointing = Sequence[float] | str | None
"""A box's left, top, right and bottom, as shares of the picture; or "auto", for the proposal."""

_CHUNK = 2**20
_LARGEST_PAGE = 1_000
_TIMEOUT = 90.0  # A query may have to wait for the model to load.


class Client:
    def __init__(
        self, url: str | None = None, token: str | None = None, timeout: float = _TIMEOUT
    ) -> None:
        """Without them, STREAMD_URL and STREAMD_TOKEN; without those, the user's local daemon."""
        self.daemon = discovery.find(url, token)
        self._timeout = timeout
        self._headers = {"Authorization": f"Bearer {self.daemon.token}"}

    def request(
        self, /, method: str, *path: str, body: Json | bytes | None = None, **parameters: Any
    ) -> Json:
        """`request("DELETE", "streams", name)`. Raises the StreamdError that the server names."""
        return self._json(b"".join(self.download(method, *path, body=body, **parameters)))

    def download(
        self, method: str, *path: str, body: Json | bytes | None = None, **parameters: Any
    ) -> Iterator[bytes]:
        """Like `request`, for an answer that is a file."""
        given = {name: value for name, value in parameters.items() if value is not None}
        kind = "application/octet-stream" if isinstance(body, bytes) else "application/json"
        try:
            server = urlsplit(self.daemon.url)
            target = "/".join([server.path, "api/v1", *(quote(part, safe="") for part in path)])
            # The standard library's client: a better one takes longer to import than this to run.
            connection = (
                HTTPSConnection(server.netloc, timeout=self._timeout, context=tls)
                if (tls := self.daemon.tls())
                else HTTPConnection(server.netloc, timeout=self._timeout)
            )
            connection.request(
                method,
                f"{target}?{urlencode(given, doseq=True, errors='replace')}",
                json.dumps(body).encode() if isinstance(body, dict) else body,
                self._headers | {"Content-Type": kind, "Connection": "close"},
            )
            with connection.getresponse() as response:
                if response.status >= 300:
                    raise self._fault(response.status, response.read())
                while chunk := response.read(_CHUNK):
                    yield chunk
                if response.length:
                    raise IncompleteRead(b"")
        except IncompleteRead:
            raise UnavailableError("the answer broke off: see the server's log") from None
        except OSError as error:
            cause = error.strerror or error
            raise UnavailableError(f"cannot reach streamd at {self.daemon.url}: {cause}") from None
        except StreamdError:
            raise
        except (HTTPException, ValueError):
            raise UnavailableError(f"no streamd answers at {self.daemon.url}") from None

    def streams(self) -> list[Stream]:
        return list(map(Stream, self.request("GET", "streams")["streams"]))

    def add_stream(self, /, url: str, name: str | None = None, **fields: Any) -> Stream:
        return Stream(self.request("POST", "streams", body={"url": url, "name": name, **fields}))

    def remove_stream(self, name: str, force: bool = False) -> None:
        """Without `force`, it raises ConflictError if a rule could then never fire."""
        self.request("DELETE", "streams", name, force=force)

    def search(
        self, query: str, streams: Names = (), tags: Names = (), limit: int = 50
    ) -> list[Result]:
        """The live streams, best first, matching or not."""
        found = self.request("GET", "search", q=query, stream=streams, tag=tags, limit=limit)
        return list(map(Result, found["results"]))

    def score(self, picture: bytes, *queries: str) -> dict[str, float]:
        """By query, the probability that a picture shows it. `picture` is a file's contents."""
        return dict(self.request("POST", "score", body=picture, q=queries)["scores"])

    def history(self, /, query: str, **filters: Any) -> list[Moment]:
        """When and where it was seen, best first."""
        return list(map(Moment, self.request("GET", "history", q=query, **filters)["results"]))

    def rules(self) -> list[Rule]:
        return list(map(Rule, self.request("GET", "rules")["rules"]))

    def add_rule(self, /, name: str, query: str = "", **fields: Any) -> Rule:
        return Rule(self.request("POST", "rules", body={"name": name, "query": query, **fields}))

    def remove_rule(self, name: str) -> None:
        self.request("DELETE", "rules", name)

    def alerts(self, /, limit: int = 100, **filters: Any) -> list[Alert]:
        """Newest first, from as many pages as it takes."""
        found: list[Alert] = []
        while wanted := min(limit - len(found), _LARGEST_PAGE):
            page = self.request("GET", "alerts", limit=wanted, **filters)
            found += map(Alert, page["alerts"])
            if not page["next"]:
                break
            filters["before"] = page["next"]
        return found

    def add_example(
        self, /, picture: bytes | None = None, box: Pointing = None, **source: str | None
    ) -> Example:
        """`picture` is a file's contents. In its place, name a `stream`, `alert` or `scene`."""
        return Example(self.request("POST", "examples", body=picture, box=_box(box), **source))

    def teach(
        self,
        /,
        rule: str,
        verdict: Literal["right", "wrong"],
        picture: bytes | None = None,
        box: Pointing = None,
        **source: str | None,
    ) -> Answer:
        """The picture is given as for `add_example`."""
        path, given = ("rules", rule, "answers"), {"verdict": verdict, "box": _box(box), **source}
        return Answer(self.request("POST", *path, body=picture, **given))

    def undo(self, rule: str, answer_id: str) -> None:
        self.request("DELETE", "rules", rule, "answers", answer_id)

    def zap(
        self, query: str, streams: Names = (), tags: Names = (), skip: Names = ()
    ) -> Subscription[Switch]:
        """The stream to watch for this: at once, and then at each change."""
        request = {"op": "zap", "query": query, "streams": streams, "tags": tags, "skip": skip}
        return Subscription(self.daemon, Switch, request)

    def watch(
        self,
        query: str,
        streams: Names = (),
        tags: Names = (),
        sensitivity: str = "normal",
        for_seconds: float = 0,
    ) -> Subscription[AlertEvent]:
        """Alerts for this, starting with what is in view."""
        request = {"op": "watch", "query": query, "streams": streams, "tags": tags}
        condition = {"sensitivity": sensitivity, "for_seconds": for_seconds}
        return Subscription(self.daemon, AlertEvent, request | condition)

    def follow_alerts(self, after: str | None = None) -> Subscription[AlertEvent]:
        """The standing rules' alerts from now on, or from behind an `event_id`."""
        after = after or self.request("GET", "alerts", limit=1)["event_id"]
        return Subscription(self.daemon, AlertEvent, {"op": "alerts", "after": after})

    def _fault(self, status: int, data: bytes) -> StreamdError:
        kind = next((kind for kind, code in STATUSES.items() if code == status), StreamdError)
        return kind(self._json(data).get("error", f"the server answered {status}"))

    def _json(self, data: bytes) -> Json:
        try:
            return dict(json.loads(data or "{}", object_hook=Reply))
        except (ValueError, TypeError):
            raise UnavailableError(f"no streamd answers at {self.daemon.url}") from None


def _box(box: Pointing) -> str | None:
    return box if box is None or isinstance(box, str) else ",".join(map(str, box))
