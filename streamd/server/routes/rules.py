"""Standing rules, the alerts that they raised, and the concepts that users add."""

from collections.abc import AsyncIterator
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query

from streamd.records import Alert, Name, NewRule, Record, Rule
from streamd.server.services import Given, Services

router = APIRouter(tags=["rules"])


class RuleList(Record):
    rules: list[Rule]


class AlertView(Alert):
    stale: bool
    """It is firing, but its stream is not live, so nobody knows whether it still holds."""


class AlertList(Record):
    alerts: list[AlertView]
    next: str | None
    """The `before` that gives the next page, if there may be one."""
    event_id: str
    """Subscribe `after` this to miss nothing that the list does not show."""


class NewConcept(Record):
    name: Name


class ConceptList(Record):
    concepts: list[str]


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


@router.get("/alerts")
async def list_alerts(
    services: Given,
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
    before: Annotated[str | None, Query(pattern=r"^[0-9a-f]{1,32}$")] = None,
    state: Literal["firing", "resolved"] | None = None,
    rule: str | None = None,
    stream: str | None = None,
) -> AlertList:
    """Newest first."""
    found: list[AlertView] = []
    event_id = await services.alerts.last_event_id()
    async for alert in _candidates(services, state == "firing", before, limit):
        if (
            state in (None, alert.state)
            and rule in (None, alert.rule)
            and stream in (None, alert.stream)
        ):
            stale = alert.state == "firing" and alert.stream not in services.engine.live
            found.append(AlertView(**vars(alert), stale=stale))
            if len(found) == limit:
                return AlertList(alerts=found, next=alert.id, event_id=event_id)
    return AlertList(alerts=found, next=None, event_id=event_id)


@router.get("/concepts")
async def list_concepts(services: Given) -> ConceptList:
    """Those that users added to the shipped vocabulary."""
    return ConceptList(concepts=await services.catalog.concepts.names())


@router.post("/concepts", status_code=201)
async def add_concept(services: Given, new: NewConcept) -> NewConcept:
    embedding = await (await services.queries()).embed_concept(new.name)
    await services.catalog.concepts.put(new.name, embedding)
    return new


@router.delete("/concepts/{name}", status_code=204)
async def remove_concept(services: Given, name: str) -> None:
    await services.catalog.concepts.remove(name)


async def _check(services: Services, rule: Rule, known_streams: list[str]) -> None:
    await (await services.queries()).read(rule.query)
    await services.catalog.streams.require(set(rule.streams).difference(known_streams))


async def _candidates(
    services: Services, only_open: bool, before: str | None, limit: int
) -> AsyncIterator[Alert]:
    if only_open:
        for alert in await services.alerts.open():
            if before is None or alert.id < before:
                yield alert
    else:
        async for alert in services.alerts.newest_first(before, limit):
            yield alert
