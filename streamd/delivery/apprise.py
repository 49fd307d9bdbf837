"""Messages for people to read, with the picture, through Apprise: ntfy, Slack, e-mail and more."""

import asyncio
import copy
import logging
import re
import time
from contextlib import suppress
from functools import cached_property
from http import HTTPStatus
from typing import TYPE_CHECKING, Any, cast
from zoneinfo import ZoneInfo

from streamd.addresses import resolve
from streamd.delivery import message_text
from streamd.delivery.sender import DeliveryError, Sender, answered, in_thread
from streamd.errors import InvalidError
from streamd.records.deliveries import Message
from streamd.store.connection import RedisError

if TYPE_CHECKING:
    from apprise import NotifyBase

_PICTURE_SECONDS = 3.0
_POLL_SECONDS = 0.1
_RATE_LIMITED_SECONDS = 10.0  # ntfy.sh allows a message every 5 s.
_LONGEST_BODY = 4_000  # What ntfy takes as text.
_MARKUP = 100  # Some services put the title into the body, and escape it.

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

    @cached_property
    def _quiet_service(self) -> "NotifyBase":
        """That a thing is over need not wake anybody again."""
        service: Any = copy.copy(self._service)
        if service.protocol == "ntfy" and service.priority != "min":
            service.priority = "low"
            return cast("NotifyBase", service)
        return self._service

    async def send(self, message: Message) -> None:
        picture, zone = await self._picture(message), await self._zone(message)
        try:
            await in_thread(self._notify, message, zone, picture)
        except InvalidError as error:
            raise DeliveryError(str(error)) from None

    async def _picture(self, message: Message) -> bytes | None:
        """It is stored a moment after its alert, and is not worth a longer wait than that."""
        alert = message.first
        if message.trial or alert.state == "resolved" or alert.kind == "down":
            return None
        with suppress(OSError, TimeoutError):
            async with asyncio.timeout(_PICTURE_SECONDS):
                while not (picture := await self._context.picture(alert.id)):
                    if time.time() > alert.raised_at + _PICTURE_SECONDS:
                        break
                    await asyncio.sleep(_POLL_SECONDS)
                return picture
        return None

    async def _zone(self, message: Message) -> ZoneInfo | None:
        with suppress(RedisError):
            rule = (await self._context.catalog.read()).rules.get(message.first.rule or "")
            if rule and rule.time_zone:
                return ZoneInfo(rule.time_zone)
        return None

    def _notify(self, message: Message, zone: ZoneInfo | None, picture: bytes | None) -> None:
        from apprise import Apprise, NotifyFormat, NotifyType
        from apprise.attachment.memory import AttachMemory

        is_firing = message.first.state == "firing"
        service = self._service if is_firing else self._quiet_service
        check_hosts(service)
        title, links = message_text.title(message), self._context.links.of(message.first)
        room = min(service.body_maxlen, _LONGEST_BODY) - len(title.encode()) - _MARKUP
        complaints: list[str] = []

        def notify(attachment: Any) -> bool:
            complaints.clear()
            with Apprise(service).notify(
                message_text.body(message, links, zone, room),
                title,
                NotifyType.WARNING if is_firing else NotifyType.SUCCESS,
                body_format=NotifyFormat.TEXT,
                attach=attachment,
                log_callback=lambda entry, _: complaints.append(entry.message),
            ) as result:
                return bool(result)

        # Services refuse a file in too many ways to tell apart, and the words must arrive anyway.
        if picture and notify(AttachMemory(picture, "alert.jpg", "image/jpeg")):
            return
        if not notify(None):
            raise _fault(" ".join(complaints))


def _fault(complaint: str) -> DeliveryError:
    # ntfy adds two digits of its own to the status.
    if found := re.search(r"error=(\d{3})(\d\d)?\b", complaint):
        status = int(found[1])
        wait = _RATE_LIMITED_SECONDS if status == HTTPStatus.TOO_MANY_REQUESTS else 0.0
        return DeliveryError(answered(status), wait=wait)
    if "connection error" in complaint.lower():
        return DeliveryError("it cannot be reached, or refused the login")
    return DeliveryError("it did not take the message: `apprise -vv -b test URL` shows why")
