"""Who is calling: the holder of the admin token or of a named one, as a bearer or by cookie."""

import asyncio
import hashlib
import hmac
import secrets
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime

from fastapi.requests import HTTPConnection

from streamd.errors import BusyError, ConflictError
from streamd.query.rate_limit import RateLimit
from streamd.records.tokens import NewToken, RoleName, Token
from streamd.server.site import Site, host_name
from streamd.settings import Settings
from streamd.store.connection import RedisError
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


class Access:
    """Checks tokens and cookies. A cookie is a one-way hash of its token, and is stored hashed
    again.
    """

    def __init__(self, admin_token: str, tokens: Tokens, settings: Settings) -> None:
        self.tokens = tokens
        self.site = Site(settings.public_url, settings.allowed_hosts)
        # Cookies reach every port of a host, so two daemons' must not share a name.
        self.cookie_name = "streamd-" + _derive(admin_token, "name")[:8]
        self._admin_token = admin_token
        self._admin = Caller(ADMIN, "admin", _digest(_key(admin_token)))
        self._paces: dict[str, RateLimit] = defaultdict(lambda: RateLimit(settings.query_rate))
        self._sockets: dict[str, set[asyncio.Timeout]] = {}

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
        key, _, seal = connection.cookies.get(self.cookie_name, "").partition(".")
        host = host_name(connection)
        if key and (self.site.knows(host) or _equal(seal, self._seal(host))):
            return await self._by_key(key)
        return None

    def cookie_for(self, token: str, connection: HTTPConnection) -> str:
        return f"{_key(token)}.{self._seal(host_name(connection))}"

    def limit_of(self, caller: Caller) -> RateLimit:
        return self._paces[caller.digest]

    def check_room_for_socket(self, caller: Caller) -> None:
        if len(self._sockets.get(caller.digest, ())) >= MOST_SOCKETS:
            raise BusyError(f"a token may have {MOST_SOCKETS:,} websockets open at most")

    @asynccontextmanager
    async def until_revoked(self, caller: Caller) -> AsyncIterator[asyncio.Timeout]:
        """Cancels the block, and marks what it yields as expired, when the token is revoked."""
        lifetime = asyncio.timeout(None)
        sockets = self._sockets.setdefault(caller.digest, set())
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
        """Notices a revocation, whichever server took it."""
        while True:
            await asyncio.sleep(_REVOCATION_SECONDS)
            self._sockets = {digest: held for digest, held in self._sockets.items() if held}
            with suppress(RedisError):
                for digest in await self.tokens.revoked([*{*self._sockets} - {self._admin.digest}]):
                    for lifetime in self._sockets.pop(digest):
                        lifetime.reschedule(0)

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
