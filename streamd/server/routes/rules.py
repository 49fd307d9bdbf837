"""Standing rules."""

from typing import Any

from fastapi import APIRouter

from streamd.records.base import Record
from streamd.records.rules import NewRule, Rule
from streamd.server.services import Given, Services

router = APIRouter(tags=["rules"])


class RuleList(Record):
    rules: list[Rule]


@router.get("/rules")
async def list_rules(services: Given) -> RuleList:
    return RuleList(rules=await services.catalog.rules.all())


@router.post("/rules", status_code=201)
async def add_rule(services: Given, new: NewRule) -> Rule:
    rule = Rule(**dict(new))
    await _check(services, rule, known_streams=[])
    await services.catalog.rules.put(rule, "new")
    return rule


@router.get("/rules/{name}")
async def get_rule(services: Given, name: str) -> Rule:
    return await services.catalog.rules.get(name)


@router.patch("/rules/{name}")
async def change_rule(services: Given, name: str, change: dict[str, Any]) -> Rule:
    """Takes any of a rule's fields but its name."""
    before = await services.catalog.rules.get(name)
    rule = Rule.model_validate(dict(before) | change | {"name": name, "origin": before.origin})
    await _check(services, rule, known_streams=before.streams)
    await services.catalog.rules.put(rule, "existing")
    return rule


@router.delete("/rules/{name}", status_code=204)
async def remove_rule(services: Given, name: str) -> None:
    await services.catalog.rules.remove(name)


async def _check(services: Services, rule: Rule, known_streams: list[str]) -> None:
    if rule.has_query:
        await (await services.queries()).read(rule.query)
    await services.catalog.streams.require(set(rule.streams).difference(known_streams))
