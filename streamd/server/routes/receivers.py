"""Receivers, and trials of them."""

from typing import Any, Literal

from fastapi import APIRouter

from streamd.errors import ConflictError, InvalidError, NotFoundError
from streamd.records.base import Name, Record
from streamd.records.deliveries import Health, Trial
from streamd.records.receivers import KINDS, NewReceiver, Receiver, Target
from streamd.records.rules import NewRule
from streamd.server.receivers import check, unmasked
from streamd.server.roles import needs
from streamd.server.services import Given, Services
from streamd.store.receivers import Defined

router = APIRouter(tags=["receivers"])

_TRIAL_STREAM = "trial"
_MOST_NAMED = 5


class ReceiverView(Target, Health):
    name: Name
    origin: Literal["api", "config", "rule"]
    """With `rule`, it is written in a rule's `notify`, and its name is made from it."""
    rules: list[str]


class ReceiverList(Record):
    receivers: list[ReceiverView]
    failed: int
    """How many deliveries have been given up."""


class Secret(Record):
    secret: str


class Trials(Record):
    results: list[Trial]


@router.get("/receivers")
async def list_receivers(services: Given) -> ReceiverList:
    outbox = services.receivers.outbox
    defined, health = await services.receivers.directory.all(), await outbox.health()
    views = [_view(name, each, health) for name, each in defined.items()]
    return ReceiverList(receivers=views, failed=await outbox.count_failed())


@router.post("/receivers", status_code=201)
async def add_receiver(services: Given, new: NewReceiver) -> Receiver:
    receiver = Receiver(**dict(unmasked(new, None)))
    await check(receiver)
    await services.receivers.directory.named.put(receiver, "new")
    return receiver


@router.get("/receivers/{name}")
async def get_receiver(services: Given, name: str) -> ReceiverView:
    return _view(name, await _defined(services, name), await services.receivers.outbox.health())


@router.patch("/receivers/{name}")
async def change_receiver(services: Given, name: str, change: dict[str, Any]) -> Receiver:
    """Takes any of a receiver's fields but its name. A masked value keeps the stored one."""
    before = await _named(services, name)
    kept = dict(before)
    if any(change.get(kind) for kind in KINDS if kind != before.kind):
        kept = {"give_up_seconds": before.give_up_seconds}
    changed = Receiver.model_validate(kept | change | {"name": name, "origin": before.origin})
    receiver = Receiver(**dict(unmasked(changed, before)))
    await check(receiver)
    await services.receivers.directory.named.put(receiver, "existing")
    return receiver


@router.delete("/receivers/{name}", status_code=204)
async def remove_receiver(services: Given, name: str) -> None:
    await _named(services, name)
    if rules := (await _defined(services, name)).rules:
        names = ", ".join(f"'{rule.name}'" for rule in rules[:_MOST_NAMED])
        raise ConflictError(f"rules still notify '{name}': take it out of {names} first")
    await services.receivers.directory.named.remove(name)


@router.get("/receivers/{name}/secret", dependencies=[needs("admin")])
async def signing_secret(services: Given, name: str) -> Secret:
    """What a webhook checks its signatures with."""
    target = (await _defined(services, name)).target
    if not target.webhook:
        raise InvalidError(f"'{name}' is not a webhook, so it has no signing secret")
    return Secret(secret=(await services.receivers.directory.key()).signing_secret(name, target))


@router.post("/receivers/{name}/test", dependencies=[needs("rules")])
async def try_receiver(services: Given, name: str) -> Trials:
    target = (await _defined(services, name)).target
    entry = name if isinstance(target, Receiver) else target
    rule = NewRule(name="streamd", query="a trial", notify=[entry])
    return Trials(results=await services.receivers.try_out(rule, _TRIAL_STREAM))


@router.post("/rules/{name}/test", dependencies=[needs("rules")])
async def try_rule(services: Given, name: str) -> Trials:
    """Sends a trial to each of the rule's receivers, and raises no alert."""
    rule = await services.catalog.rules.get(name)
    if not rule.notify:
        raise InvalidError(f"the rule '{name}' notifies nobody: give it a receiver first")
    stream = next(iter(rule.streams), _TRIAL_STREAM)
    return Trials(results=await services.receivers.try_out(rule, stream))


async def _defined(services: Services, name: str) -> Defined:
    if defined := (await services.receivers.directory.all()).get(name):
        return defined
    raise NotFoundError(f"there is no receiver named '{name}'")


async def _named(services: Services, name: str) -> Receiver:
    defined = await _defined(services, name)
    if not isinstance(defined.target, Receiver):
        raise ConflictError(f"'{name}' is written in the rule '{defined.rules[0].name}': edit that")
    return defined.target


def _view(name: str, defined: Defined, health: dict[str, Health]) -> ReceiverView:
    fields = {"name": name, "origin": "rule"} | dict(defined.target) | dict(health.get(name, {}))
    return ReceiverView.model_validate(fields | {"rules": [rule.name for rule in defined.rules]})
