"""Standing rules."""

from typing import Any

from fastapi import APIRouter

from streamd.records.base import Record
from streamd.records.rules import NewRule, Rule
from streamd.server.paging import Page
from streamd.server.roles import Role, RoleName, needs
from streamd.server.services import Given, Services
from streamd.server.zones import require_zones
from streamd.teaching.uses import check_rule_unused

router = APIRouter(tags=["rules"])


class RuleView(Rule):
    fault: str | None = None
    """Why it is not running."""


class RuleList(Record):
    rules: list[RuleView]
    next: str | None
    """The `after` that gives the next page, if there is one."""


@router.get("/rules")
async def list_rules(services: Given, page: Page) -> RuleList:
    rules, after = page.of(await services.catalog.rules.all())
    faults = await services.rule_faults.all()
    return RuleList(rules=[_view(rule, faults) for rule in rules], next=after)


@router.post("/rules", status_code=201, dependencies=[needs("rules")])
async def add_rule(services: Given, role: Role, new: NewRule) -> RuleView:
    rule = Rule(**dict(new))
    await _admit(services, role, rule, before=None)
    await services.catalog.rules.put(rule, "new")
    return _view(rule, {})


@router.get("/rules/{name}")
async def get_rule(services: Given, name: str) -> RuleView:
    return _view(await services.catalog.rules.get(name), await services.rule_faults.all())


@router.patch("/rules/{name}", dependencies=[needs("rules")])
async def change_rule(services: Given, role: Role, name: str, change: dict[str, Any]) -> RuleView:
    """Takes any of a rule's fields but its name."""
    before = await services.catalog.rules.get(name)
    fields = dict(before) | change | {"name": name, "origin": before.origin}
    fields.pop("fault", None)
    if change.get("kind") in ("down", "frozen") and "query" not in change:
        fields["query"] = ""
    rule = Rule.model_validate(fields)
    await _admit(services, role, rule, before)
    await services.catalog.rules.put(rule, "existing")
    services.library.changed.set()  # The next request may come before the store's own news.
    return _view(rule, {})


@router.delete("/rules/{name}", status_code=204, dependencies=[needs("rules")])
async def remove_rule(services: Given, name: str) -> None:
    lessons = await services.library.latest()
    check_rule_unused(lessons, name)
    await services.catalog.rules.remove(name)
    services.library.changed.set()
    await services.album.remove(*lessons.answers_of(name))


async def _admit(services: Services, role: RoleName, rule: Rule, before: Rule | None) -> None:
    if before and before.has_query and not rule.has_query:
        check_rule_unused(await services.library.latest(), rule.name)
    # One whose query has stopped making sense can still be paused.
    if rule.has_query and not (before and rule.paused and rule.query == before.query):
        await (await services.queries()).read(rule.query, rule.name)
        await require_zones(services.catalog, rule.query, rule.scope)
    await services.catalog.streams.require(
        set(rule.streams) - set(before.streams if before else [])
    )
    rule.notify = await services.receivers.admit(rule.notify, before.notify if before else [], role)


def _view(rule: Rule, faults: dict[str, str]) -> RuleView:
    return RuleView.model_construct(**dict(rule), fault=faults.get(rule.name))
