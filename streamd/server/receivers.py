"""What the API does with receivers: admit them, try them, and send again what failed."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from urllib.parse import urlsplit

from streamd.addresses import resolve
from streamd.delivery.apprise import check_hosts, load_service
from streamd.delivery.sender import DeliveryContext, DeliveryError, explained, in_thread
from streamd.delivery.senders import make_sender
from streamd.errors import InvalidError
from streamd.records.alerts import Alert, new_id
from streamd.records.deliveries import FailedMessage, Message, Notice, Route, Trial
from streamd.records.receivers import Hidden, Target, split
from streamd.records.rules import NewRule
from streamd.server.roles import RoleName, require
from streamd.settings import Settings
from streamd.store.alert_log import AlertLog
from streamd.urls import MASK

_LOOKING_UP_SECONDS = 10.0
_RESENT_AT_ONCE = 200


class Receivers:
    def __init__(self, alerts: AlertLog, context: DeliveryContext) -> None:
        self.directory, self.outbox = context.directory, context.outbox
        self._alerts, self._context = alerts, context

    async def admit(
        self, notify: Sequence[str | Target], before: Sequence[str | Target], role: RoleName
    ) -> list[str | Target]:
        """A rule's `notify`, checked, and with the secrets that came back masked put back."""
        admitted: list[str | Target] = []
        for position, entry in enumerate(notify):
            if isinstance(entry, Target):
                entry = unmasked(entry, _stands_for(position, notify, before))
                if entry not in before:
                    require(role, "admin", "writing a receiver into a rule")
                    await check(entry)
            elif entry not in before and not await self.directory.named.find(entry):
                raise InvalidError(
                    f"there is no receiver named '{entry}': `streamd receiver add` makes one"
                )
            if entry not in admitted:
                admitted.append(entry)
        return admitted

    async def check_config(self, settings: Settings) -> None:
        """Refuses what the API would."""
        known: list[str | Target] = [receiver.name for receiver in settings.receivers]
        unlisted = [each for each in await self.directory.named.all() if each.name not in known]
        leaving = [each.name for each in unlisted if each.origin == "config"]
        try:
            for receiver in settings.receivers:
                where = f"receiver '{receiver.name}'"
                await check(unmasked(receiver, None))
            for rule in settings.rules:
                where = f"rule '{rule.name}'"
                if gone := [name for name in leaving if name in rule.notify]:
                    raise InvalidError(f"the receiver '{gone[0]}' is no longer in the config")
                known += await self.admit(rule.notify, known, "admin")
        except InvalidError as error:
            raise InvalidError(f"the config's {where}: {error}") from None

    async def try_out(self, rule: NewRule, stream: str) -> list[Trial]:
        """Sent at once to each of the rule's receivers, and neither stored nor tried again."""
        key = await self.directory.key()
        named = {receiver.name: receiver for receiver in await self.directory.named.all()}
        alert = Alert(
            id=new_id(),
            rule=rule.name,
            query=rule.query,
            kind=rule.kind,
            stream=stream,
            state="firing",
            score=1.0,
            started_at=datetime.now(UTC),
        )
        message = Message(
            id=f"trial-{alert.id}",
            notices=[Notice(event_id="", alert=alert)],
            grouped=rule.group_seconds > 0,
            trial=True,
        )

        async def send(name: str, target: Target | None) -> Trial:
            if target is None:
                return Trial(receiver=name, error="there is no receiver of that name")
            sender = make_sender(name, target, key, self._context)
            try:
                with explained():
                    await sender.send(message)
            except DeliveryError as error:
                return Trial(receiver=name, error=str(error))
            finally:
                await sender.close()
            return Trial(receiver=name, error=None)

        targets = {
            key.name(entry): named.get(entry) if isinstance(entry, str) else entry
            for entry in rule.notify
        }
        return await asyncio.gather(*(send(*each) for each in targets.items()))

    async def resend(self, failed: Sequence[FailedMessage]) -> None:
        """In the order of their events. An alert that has ended since is resolved once more."""
        failed = sorted(failed, key=lambda each: (each.message.first.id, each.message.first.state))
        failed.sort(key=lambda each: each.message.grouped and each.message.first.state != "firing")
        closed = {
            (each.receiver, notice.alert.id)
            for each in failed
            for notice in each.message.notices
            if notice.alert.state == "resolved"
        }
        for start in range(0, len(failed), _RESENT_AT_ONCE):
            batch, messages = failed[start : start + _RESENT_AT_ONCE], []
            for each in batch:
                route, message = Route(receiver=each.receiver, inline=each.inline), each.message
                messages.append((route, message))
                ids = [notice.alert.id for notice in message.notices]
                now = await self._alerts.load([i for i in ids if (each.receiver, i) not in closed])
                if ended := [Notice(event_id="", alert=a) for a in now if a.state == "resolved"]:
                    closing = Message(
                        id=f"{message.id}-ended", notices=ended, grouped=message.grouped
                    )
                    messages.append((route, closing))
            await self.outbox.replace_failed([each.id for each in batch], messages)


async def check(target: Target) -> None:
    """A host that cannot be looked up now is accepted. Each delivery checks it again."""
    with suppress(OSError):
        async with asyncio.timeout(_LOOKING_UP_SECONDS):
            await in_thread(_check, target)


def _check(target: Target) -> None:
    url = target.address.revealed
    if target.apprise:
        check_hosts(load_service(url))
    else:
        resolve(urlsplit(f"//{split(url).host}").hostname or "", 0)


def _stands_for(
    position: int, notify: Sequence[str | Target], before: Sequence[str | Target]
) -> Target | None:
    """The stored receiver of which this entry is the masked form."""
    entry = notify[position]
    assert isinstance(entry, Target)
    if entry in before:
        return entry
    shown = entry.address.masked
    stored = [each for each in before if isinstance(each, Target) and each.address.masked == shown]
    given = [
        index
        for index, each in enumerate(notify)
        if isinstance(each, Target) and each.address.masked == shown and _is_masked(each)
    ]
    if len(stored) == len(given) and position in given:
        return stored[given.index(position)]
    return None


def _is_masked(target: Target) -> bool:
    return any(isinstance(value, Hidden) and value.is_masked for _, value in target)


def unmasked(target: Target, stored: Target | None) -> Target:
    """A masked value stands for the stored one only if nothing around it has changed."""
    kept = {}
    for field, value in target:
        if isinstance(value, Hidden) and value.is_masked:
            kept[field] = before = getattr(stored, field, None)
            if before is None or before.masked != value.masked:
                raise InvalidError(f"type out each {MASK} in '{field}': what it hides is not known")
    return target.model_copy(update=kept)
