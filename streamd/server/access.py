"""Who is calling: the holder of the admin token or of a named one, as a bearer or by cookie."""

import asyncio
import hashlib
import hmac
import secrets
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

from fastapi.requests import HTTPConnection

from streamd.errors import BusyError, ConflictError
from streamd.query.rate_limit import RateLimit
from streamd.records.tokens import NewToken, RoleName, Token
from streamd.server.site import Site, host_name
from streamd.settings import Settings
from streamd.store.connection import RedisError
from streamd.store.sessions import Sessions
from streamd.store.tokens import Tokens

ADMIN = "admin"
MOST_SOCKETS = 4_096
"""That one token may have open on one server."""

_REVOCATION_SECONDS = 1.0


@dataclass(frozen=True)
class Caller:
    name: str
    role: RoleName
    digest: str = field(repr=False)
    session: str | None = field(default=None, repr=False)
    """For a browser, the digest of its cookie."""


class Access:
    """Checks tokens and cookies.

    A cookie holds a one-way hash of its token, a seal of the host name, and a random part. It
    counts only while it is stored, hashed, as a session, so signing out ends every copy of it.
    """

    def __init__(
        self, admin_token: str, tokens: Tokens, sessions: Sessions, settings: Settings
    ) -> None:
        self.tokens, self._sessions = tokens, sessions
        self.site = Site(settings.public_url, settings.allowed_hosts)
        # Cookies reach every port of a host, so two daemons' must not share a name.
        self.cookie_name = "streamd-" + _derive(admin_token, "name")[:8]
        self._admin_token = admin_token
        self._admin = Caller(ADMIN, "admin", _digest(_key(admin_token)))
        self._paces: dict[str, RateLimit] = defaultdict(lambda: RateLimit(settings.query_rate))
        self._sockets: dict[Caller, set[asyncio.Timeout]] = {}

    async def issue(self, new: NewToken) -> tuple[Token, str]:
        if new.name == ADMIN:
            raise ConflictError(f"the name '{ADMIN}' is that of the daemon's own token")
        secret = "streamd_" + secrets.token_urlsafe(32)
        token = Token(**dict(new), created_at=datetime.now(UTC))
        await self.tokens.add(_digest(_key(secret)), token)
        return token, secret

    async def by_token(self, token: str) -> Caller | None:
        return await self._by_key(_key(token))

    async def by_cookie(self, connection: HTTPConnection) -> Caller | None:
        """Under a name that streamd was not told of, only a cookie given under that name counts."""
        cookie, host = connection.cookies.get(self.cookie_name, ""), host_name(connection)
        key, _, rest = cookie.partition(".")
        if not (
            key and (self.site.knows(host) or _equal(rest.partition(".")[0], self._seal(host)))
        ):
            return None
        caller, session = await self._by_key(key), _digest(cookie)
        if caller and await self._sessions.holds(caller.name, session):
            return replace(caller, session=session)
        return None

    async def sign_in(self, token: str, connection: HTTPConnection) -> str | None:
        """The browser's cookie, unless the token is wrong. Its other tabs keep their session."""
        if not (caller := await self.by_token(token)):
            return None
        if (before := await self.by_cookie(connection)) and before.digest == caller.digest:
            cookie = connection.cookies[self.cookie_name]
        else:
            await self.sign_out(connection)
            seal = self._seal(host_name(connection))
            cookie = f"{_key(token)}.{seal}.{secrets.token_hex(16)}"
        await self._sessions.add(caller.name, _digest(cookie))
        return cookie

    async def note_visit(self, caller: Caller) -> None:
        if caller.session:
            await self._sessions.touch(caller.name, caller.session)

    async def sign_out(self, connection: HTTPConnection) -> None:
        if (caller := await self.by_cookie(connection)) and caller.session:
            await self._sessions.remove(caller.name, caller.session)

    def limit_of(self, caller: Caller) -> RateLimit:
        return self._paces[caller.digest]

    def check_room_for_socket(self, caller: Caller) -> None:
        same_token = (held for who, held in self._sockets.items() if who.digest == caller.digest)
        if sum(map(len, same_token)) >= MOST_SOCKETS:
            raise BusyError(f"a token may have {MOST_SOCKETS:,} websockets open at most")

    @asynccontextmanager
    async def until_revoked(self, caller: Caller) -> AsyncIterator[asyncio.Timeout]:
        """Cancels the block, and marks what it yields as expired, on revocation or sign-out."""
        lifetime = asyncio.timeout(None)
        sockets = self._sockets.setdefault(caller, set())
        try:
            async with lifetime:
                sockets.add(lifetime)
                yield lifetime
        except TimeoutError:
            if not lifetime.expired():
                raise
        finally:
            sockets.discard(lifetime)

    async def run(self) -> None:
        """Notices a revocation or a sign-out, whichever server took it."""
        while True:
            await asyncio.sleep(_REVOCATION_SECONDS)
            self._sockets = {who: held for who, held in self._sockets.items() if held}
            with suppress(RedisError):
                for caller in await self._shut_out([*self._sockets]):
                    for lifetime in self._sockets.pop(caller):
                        lifetime.reschedule(0)

    async def _shut_out(self, callers: list[Caller]) -> list[Caller]:
        revoked = await self.tokens.revoked(
            [*{who.digest for who in callers} - {self._admin.digest}]
        )
        return [
            who
            for who in callers
            if who.digest in revoked
            or (who.session and not await self._sessions.holds(who.name, who.session))
        ]

    async def _by_key(self, key: str) -> Caller | None:
        digest = _digest(key)
        if _equal(digest, self._admin.digest):
            return self._admin
        token = await self.tokens.find(digest)
        return Caller(token.name, token.role, digest) if token else None

    def _seal(self, host: str) -> str:
        return _derive(self._admin_token, f"host {host}")[:32]


def _derive(secret: str, purpose: str) -> str:
    return hmac.new(secret.encode(), purpose.encode(), hashlib.sha256).hexdigest()


def _key(token: str) -> str:
    return _derive(token, "cookie")


def _digest(key: str) -> str:
    return hashlib.sha256(key.encode()).hexdigest()


def _equal(given: str, expected: str) -> bool:
    return hmac.compare_digest(given.encode(), expected.encode())
