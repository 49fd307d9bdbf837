"""Messages for people to read, with the picture, through Apprise: ntfy, Slack, e-mail and more."""

import asyncio
import logging
import re
import time
from contextlib import suppress
from functools import cached_property
from http.client import responses
from typing import TYPE_CHECKING, Any

from streamd.addresses import resolve
from streamd.delivery.sender import DeliveryError, Sender, in_thread
from streamd.errors import InvalidError
from streamd.records.deliveries import Message

if TYPE_CHECKING:
    from apprise import NotifyBase

_PICTURE_SECONDS = 3.0
_POLL_SECONDS = 0.1
_MOST_LISTED = 30

# They log topics, addresses and tokens.
for _library in ("apprise", "urllib3"):
    logging.getLogger(_library).propagate = False


def load_service(url: str) -> "NotifyBase":
    """Blocks: Apprise takes about a second to import its services."""
    from apprise import Apprise, AppriseAsset

    asset = AppriseAsset(app_id="streamd", app_desc="streamd", image_url_mask="", async_mode=False)
    service = None
    with suppress(Exception):  # Each service reads its URL, and fails, in its own way.
        service = Apprise.instantiate(url, asset)
    if service is None:
        raise InvalidError("Apprise cannot use this URL: check it against its service's form")
    service.redirects = False
    return service


def check_hosts(service: "NotifyBase") -> None:
    """Refuses a link-local one. Where the URL's host part may be a token, it is not looked up."""
    hosts = [getattr(service, "smtp_host", None)]
    if "host" in service.template_tokens and service.host:
        may_be_token = hasattr(service, "mode") and re.fullmatch(r"[\w-]+", service.host)
        hosts.append(None if may_be_token and not service.port else service.host)
    for host in filter(None, hosts):
        with suppress(OSError):
            resolve(host.strip("[]"), 0)


class AppriseSender(Sender):
    at_once = 1

    @cached_property
    def _service(self) -> "NotifyBase":
        return load_service(self.target.address.revealed)

    async def send(self, message: Message) -> None:
        picture = await self._picture(message)
        try:
            await in_thread(self._notify, message, self._body(message), picture)
        except InvalidError as error:
            raise DeliveryError(str(error)) from None

    async def _picture(self, message: Message) -> bytes | None:
        """It is stored a moment after its alert, and is not worth a longer wait than that."""
        alert = message.first
        if message.trial or alert.state == "resolved" or alert.kind == "down":
            return None
        with suppress(OSError, TimeoutError):
            async with asyncio.timeout(_PICTURE_SECONDS):
                while not (picture := await self._around.picture(alert.id)):
                    if time.time() > alert.raised_at + _PICTURE_SECONDS:
                        break
                    await asyncio.sleep(_POLL_SECONDS)
                return picture
        return None

    def _body(self, message: Message) -> str:
        alerts = [notice.alert for notice in message.notices]
        lines = [
            f"{alert.sentence}, {'ended' if alert.ended_at else 'since'} "
            f"{(alert.ended_at or alert.started_at).astimezone():%Y-%m-%d %H:%M:%S %Z}"
            for alert in alerts[:_MOST_LISTED]
        ]
        if len(alerts) > _MOST_LISTED:
            lines.append(f"and {len(alerts) - _MOST_LISTED} more")
        if message.trial:
            lines.append("This is only a trial.")
        else:
            links = self._around.links.of(message.first)
            lines += [f"{name.capitalize()}: {url}" for name, url in links.items()]
        return "\n".join(lines)

    def _notify(self, message: Message, body: str, picture: bytes | None) -> None:
        from apprise import Apprise, NotifyFormat, NotifyType
        from apprise.attachment.memory import AttachMemory

        check_hosts(self._service)
        complaints: list[str] = []

        def notify(attachment: Any) -> bool:
            complaints.clear()
            with Apprise(self._service).notify(
                body,
                _title(message),
                NotifyType.WARNING if message.first.state == "firing" else NotifyType.SUCCESS,
                body_format=NotifyFormat.TEXT,
                attach=attachment,
                log_callback=lambda entry, _: complaints.append(entry.message),
            ) as result:
                return bool(result)

        file = picture and AttachMemory(picture, "alert.jpg", "image/jpeg")
        if notify(file):
            return
        # A service that takes no file, or none of this size, is still told.
        if not (picture and _status(complaints) in (400, 403, 413, 415) and notify(None)):
            raise DeliveryError(_cause(complaints))


def _title(message: Message) -> str:
    alert, count = message.first, len(message.notices)
    streams = {notice.alert.stream for notice in message.notices}
    where = alert.stream if len(streams) == 1 else f"{len(streams)} streams"
    prefix = "Trial: " if message.trial else "Resolved: " if alert.state == "resolved" else ""
    return f"{prefix}{alert.rule} on {where}" + (
        f" ({count} alerts)" if count > len(streams) else ""
    )


def _status(complaints: list[str]) -> int | None:
    found = re.search(r"error=(\d{3})\b", " ".join(complaints))
    return int(found[1]) if found else None


def _cause(complaints: list[str]) -> str:
    if status := _status(complaints):
        return f"it answered {status} {responses.get(status, '')}".strip()
    if "connection error" in " ".join(complaints).lower():
        return "it cannot be reached, or refused the login"
    return "it did not take the message: `apprise -vv -b test URL` shows why"
