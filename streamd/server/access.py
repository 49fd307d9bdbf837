"""Who may use the API: a bearer token from anywhere, or the cookie from the page's own origin."""

import hashlib
import hmac
from urllib.parse import urlsplit

from fastapi.requests import HTTPConnection
from fastapi.responses import JSONResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

_GUARDED = ("/api/", "/metrics")
_COOKIE_SECONDS = 400 * 86_400  # The longest that browsers allow.
_POLICY_VIOLATION = 1008


class Access:
    def __init__(self, token: str) -> None:
        self._token = token.encode()
        # Cookies reach every port of a host, so this one neither holds the token nor shares a name.
        self._cookie = hmac.new(self._token, b"cookie", hashlib.sha256).hexdigest()
        self._cookie_name = (
            "streamd-" + hmac.new(self._token, b"name", hashlib.sha256).hexdigest()[:8]
        )

    def is_token(self, text: str) -> bool:
        return hmac.compare_digest(text.encode(), self._token)

    def set_cookie(self, response: Response, secure: bool) -> None:
        response.set_cookie(
            self._cookie_name,
            self._cookie,
            max_age=_COOKIE_SECONDS,
            httponly=True,
            samesite="strict",
            secure=secure,
        )

    def has_cookie(self, connection: HTTPConnection) -> bool:
        cookie = connection.cookies.get(self._cookie_name, "")
        return hmac.compare_digest(cookie.encode(), self._cookie.encode())

    def refusal(self, connection: HTTPConnection) -> tuple[int, str] | None:
        scheme, _, token = connection.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            return None if self.is_token(token.strip()) else (401, "the token is wrong")
        if not self.has_cookie(connection):
            return 401, "a token is needed: send 'Authorization: Bearer TOKEN'"
        if not _from_own_origin(connection):
            return 403, "the cookie counts only from the dashboard's own origin"
        return None


class Guard:
    """Refuses before any body is read."""

    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app, self._access = app, access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        guarded = scope["type"] != "lifespan" and scope["path"].startswith(_GUARDED)
        if not guarded or not (refusal := self._access.refusal(HTTPConnection(scope))):
            await self._app(scope, receive, send)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close", "code": _POLICY_VIOLATION})
        else:
            status, message = refusal
            headers = {"WWW-Authenticate": "Bearer"}
            await JSONResponse({"error": message}, status, headers)(scope, receive, send)


def _from_own_origin(connection: HTTPConnection) -> bool:
    headers = connection.headers
    if headers.get("sec-fetch-site", "none") not in ("same-origin", "none"):
        return False
    if source := headers.get("origin") or headers.get("referer"):
        try:
            return urlsplit(source).netloc == headers.get("host")
        except ValueError:
            return False
    # Browsers name the origin of every websocket and of every request that changes something.
    return connection.scope.get("method") in ("GET", "HEAD")
