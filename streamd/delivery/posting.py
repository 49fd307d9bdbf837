"""POST JSON to a receiver, at an address that has been checked."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import cached_property
from http.client import responses

import httpx

from streamd.delivery.sender import (
    PATIENCE_SECONDS,
    DeliveryError,
    Sender,
    addresses_of,
    in_thread,
    trusted_authorities,
)
from streamd.records.receivers import split

_CONNECTING_SECONDS = 5.0
_READING_SECONDS = 1.0
_MOST_READ = 2**16


class Poster(Sender):
    final_statuses: tuple[int, ...]

    _transport: httpx.AsyncHTTPTransport | None = None

    @cached_property
    def _url(self) -> httpx.URL:
        return httpx.URL(
            replace(split(self.target.address.revealed), username="", password="").reveal()
        )

    @cached_property
    def _login(self) -> httpx.Auth:
        parts = split(self.target.address.revealed)
        has_one = parts.username or parts.password
        return httpx.BasicAuth(parts.username, parts.password) if has_one else httpx.Auth()

    async def tend(self, succeeded: Callable[[], None]) -> None:
        await self._open()  # So that the first alert does not wait for it.

    async def close(self) -> None:
        if self._transport:
            await self._transport.aclose()

    async def _open(self) -> httpx.AsyncHTTPTransport:
        """Unlike a client, it logs no URL, keeps no cookie and follows no redirect."""
        if not self._transport:
            made = await in_thread(lambda: httpx.AsyncHTTPTransport(trusted_authorities()))
            self._transport = self._transport or made
        return self._transport

    async def _post(self, url: httpx.URL, body: str, headers: dict[str, str]) -> None:
        headers = headers | {
            "Host": url.netloc.decode(),
            "Content-Type": "application/json",
            "User-Agent": "streamd",
        }
        async with asyncio.timeout(PATIENCE_SECONDS):
            response = await self._request(url, body, headers)
        await _finish(response)
        if not response.is_success:
            status = response.status_code
            advice = ": give the URL that it redirects to" if response.is_redirect else ""
            raise DeliveryError(
                f"it answered {status} {responses.get(status, '')}".strip() + advice,
                final=status in self.final_statuses,
                wait=_seconds(response.headers.get("Retry-After", "0")),
            )

    async def _request(self, url: httpx.URL, body: str, headers: dict[str, str]) -> httpx.Response:
        transport, host = (
            await self._open(),
            url.raw_host.decode(),
        )

        async def ask(address: str) -> httpx.Response:
            request = httpx.Request(
                "POST",
                url.copy_with(host=address),
                headers=headers,
                content=body,
                extensions={"sni_hostname": host, "timeout": {"connect": _CONNECTING_SECONDS}},
            )
            return await transport.handle_async_request(next(self._login.auth_flow(request)))

        *others, last = await addresses_of(host, url.port or 0)
        for address in others:
            with suppress(httpx.ConnectError, httpx.ConnectTimeout):
                return await ask(address)
        return await ask(last)


async def _finish(response: httpx.Response) -> None:
    """Only the status counts. The rest is read so that the connection can be used again."""
    try:
        with suppress(TimeoutError, httpx.HTTPError):
            async with asyncio.timeout(_READING_SECONDS):
                async for _ in response.aiter_raw():
                    if response.num_bytes_downloaded > _MOST_READ:
                        break
    finally:
        await response.aclose()


def _seconds(retry_after: str) -> float:
    with suppress(ValueError, TypeError, OverflowError):
        if retry_after.isdigit():
            return float(retry_after)
        return (parsedate_to_datetime(retry_after) - datetime.now(UTC)).total_seconds()
    return 0.0
