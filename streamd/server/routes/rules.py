"""Standing rules."""

from typing import Any

from fastapi import APIRouter
from pydantic import model_validator

from streamd.errors import InvalidError
from streamd.query.grammar import parse
from streamd.query.reading_note import reading_note
from streamd.query.teaching_data import TeachingData
from streamd.records.base import Origin, Record
from streamd.records.rules import NewRule, Rule
from streamd.server.paging import Page
from streamd.server.roles import Role, RoleName, needs
from streamd.server.services import Given, Services
from streamd.server.zones import require_zones
from streamd.teaching.uses import check_rule_unused

router = APIRouter(tags=["rules"])


class RuleView(NewRule):
    origin: Origin = "api"
    fault: str | None = None
    """Why it is not running."""
    note: str | None = None
    """How it is read, where its query would be read in another way today."""


class PostedRule(NewRule):
    @model_validator(mode="before")
    @classmethod
    def _as_it_was_got(cls, fields: Any) -> Any:
        return _settable(fields) if isinstance(fields, dict) else fields


class RuleList(Record):
    rules: list[RuleView]
    next: str | None
    """The `after` that gives the next page, if there is one."""


@router.get("/rules")
async def list_rules(services: Given, page: Page) -> RuleList:
    rules, after = page.of(await services.catalog.rules.all())
    faults, teaching = await services.rule_faults.all(), await services.teaching_cache.current()
    return RuleList(rules=[_view(rule, faults, teaching) for rule in rules], next=after)


@router.post("/rules", status_code=201, dependencies=[needs("rules")])
async def add_rule(services: Given, role: Role, new: PostedRule) -> RuleView:
    rule = Rule(**dict(new))
    await _admit(services, role, rule, before=None)
    await services.catalog.rules.put(rule, "new")
    return _view(rule, {}, services.teaching_cache.teaching)


@router.get("/rules/{name}")
async def get_rule(services: Given, name: str) -> RuleView:
    rule = await services.catalog.rules.get(name)
    return _view(rule, await services.rule_faults.all(), await services.teaching_cache.current())


@router.patch("/rules/{name}", dependencies=[needs("rules")])
async def change_rule(services: Given, role: Role, name: str, change: dict[str, Any]) -> RuleView:
    """Takes any of a rule's fields but its name. A query that is sent is read afresh."""
    before = await services.catalog.rules.get(name)
    fields = dict(before) | _settable(change) | {"name": name, "reading": before.reading}
    if change.get("kind") in ("down", "frozen") and "query" not in change:
        fields["query"] = ""
    if "query" in change or not fields["query"]:
        fields["reading"] = None
    rule = Rule.model_validate(fields)
    await _admit(services, role, rule, before)
    await services.catalog.rules.put(rule, "existing")
    services.teaching_cache.changed.set()  # The next request may come before the store's own news.
    return _view(rule, {}, services.teaching_cache.teaching)


@router.delete("/rules/{name}", status_code=204, dependencies=[needs("rules")])
async def remove_rule(services: Given, name: str) -> None:
    teaching = await services.teaching_cache.latest()
    check_rule_unused(teaching, name)
    await services.catalog.rules.remove(name)
    services.teaching_cache.changed.set()
    await services.example_images.remove(*teaching.answers_of(name))


async def _admit(services: Services, role: RoleName, rule: Rule, before: Rule | None) -> None:
    """Checks it, and gives it today's reading if it has none."""
    if before and before.has_query and not rule.has_query:
        check_rule_unused(await services.teaching_cache.latest(), rule.name)
    # One whose query has stopped making sense can still be paused.
    if before and before.has_query and rule.paused and rule.query == before.query:
        try:
            rule.reading = rule.reading or parse(rule.query)
        except InvalidError:
            rule.reading = before.reading
    elif rule.has_query:
        rule.reading = rule.reading or parse(rule.query)
        await (await services.queries()).read(rule.query, rule.name, rule.reading)
        await require_zones(services.catalog, rule.reading, rule.scope)
    await services.catalog.streams.require(
        set(rule.streams) - set(before.streams if before else [])
    )
    rule.notify = await services.receivers.admit(rule.notify, before.notify if before else [], role)


def _settable(fields: dict[str, Any]) -> dict[str, Any]:
    """So that a client can send a rule back as it got it."""
    shown = RuleView.model_fields.keys() - NewRule.model_fields.keys()
    return {name: value for name, value in fields.items() if name not in shown}


def _view(rule: Rule, faults: dict[str, str], teaching: TeachingData) -> RuleView:
    note = reading_note(rule, teaching)
    return RuleView.model_construct(**dict(rule), fault=faults.get(rule.name), note=note)
