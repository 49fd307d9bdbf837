"""Rank the streams now, and say why one scored as it did."""

import math
from datetime import datetime
from typing import Annotated

import numpy as np
from fastapi import APIRouter
from fastapi import Query as Parameter
from typing_extensions import TypedDict

from streamd.core.alerting import FIRING_THRESHOLDS, GONE, Sensitivity
from streamd.core.explanation import verdict
from streamd.core.query import Query
from streamd.core.scope import Scope
from streamd.core.zapping import MATCH
from streamd.errors import ConflictError
from streamd.query.reader import QueryReader
from streamd.records.base import MOST_STREAMS, Record
from streamd.records.rules import Rule
from streamd.scheduler.listeners import moment
from streamd.server.services import Given, Services
from streamd.server.zones import require_zones

router = APIRouter(tags=["search"])

Filter = Annotated[list[str] | None, Parameter()]


class Concept(TypedDict):
    name: str
    score: float


class Part(TypedDict):
    query: str
    score: float | None
    """None where it cannot be known, as for a zone that the stream lacks."""


class Result(Record):
    stream: str
    score: float
    match: bool
    would_fire: bool
    concepts: list[Concept]
    parts: list[Part]
    new_concepts: list[str]
    """What an unusual picture shows that its stream normally does not."""


class Results(Record):
    results: list[Result]


class Look(Record):
    seconds_ago: float
    probability: float


class Explanation(Result):
    query: str
    verdict: str
    evidence: float
    fires_at: float
    resolves_under: float
    last_look_at: datetime
    looks: list[Look]
    factors: dict[str, float]
    rules: list[str]


@router.get("/search")
async def search(
    services: Given,
    q: str,
    limit: Annotated[int, Parameter(ge=1, le=MOST_STREAMS)] = 50,
    stream: Filter = None,
    tag: Filter = None,
    sensitivity: Sensitivity = "normal",
) -> Results:
    """The live streams, best first, matching or not."""
    with services.metrics.query_seconds.time():
        query = await (await services.queries()).read(q)
        scope = Scope(frozenset(stream or ()), frozenset(tag or ()))
        await require_zones(services.catalog, q, scope)
        return Results(results=_best(services, query, scope, sensitivity, limit))


@router.get("/explain")
async def explain(
    services: Given, q: str, stream: str, sensitivity: Sensitivity = "normal"
) -> Explanation:
    """Why a rule for this query would or would not fire on this stream now."""
    queries, engine = await services.queries(), services.engine
    query = await queries.read(q)
    (status,) = await services.catalog.statuses([await services.catalog.streams.get(stream)])
    await require_zones(services.catalog, q, Scope(frozenset([stream])))
    rules = [
        f"{rule.name}: "
        + _standing(rule.paused, services.scheduler.covers(rule.scope, stream))
        + f"sensitivity {rule.sensitivity}"
        + (f", must last {rule.for_seconds:g} s" if rule.for_seconds else "")
        for rule in await services.catalog.rules.all()
        if rule.has_query and _asks(queries, rule, query)
    ]
    if stream not in engine.live:
        reason = status.reason or "no picture has come yet"
        raise ConflictError(f"nothing can fire on '{stream}', which is not live: {reason}")
    scope = Scope(frozenset([stream]))
    _, _, (evidence,) = engine.rank(query, scope)
    looks = engine.matrix.looks(query, stream)
    threshold = FIRING_THRESHOLDS[sensitivity]
    return Explanation(
        **vars(_best(services, query, scope, sensitivity, 1)[0]),
        query=q,
        verdict=verdict(float(evidence), sensitivity),
        evidence=float(evidence),
        fires_at=threshold,
        resolves_under=GONE,
        last_look_at=moment(engine.live[stream].shown_at),
        looks=[Look(seconds_ago=each.seconds_ago, probability=each.probability) for each in looks],
        factors=query.factors(looks[0].encoding),
        rules=rules,
    )


def _asks(queries: QueryReader, rule: Rule, query: Query) -> bool:
    known = queries.cached(rule.query, rule.name, rule.reading)
    return known is not None and known.key == query.key


def _standing(paused: bool, covers: bool) -> str:
    return "paused, " if paused else "" if covers else "does not cover this stream, "


def _best(
    services: Services, query: Query, scope: Scope, sensitivity: Sensitivity, limit: int
) -> list[Result]:
    streams, scores, evidence = services.engine.rank(query, scope)
    best = np.argsort(-scores, kind="stable")[:limit].tolist()
    parts = services.engine.parts(query, [streams[index] for index in best])
    return [
        Result(
            stream=streams[index],
            score=round(float(scores[index]), 6),
            match=bool(scores[index] >= MATCH),
            would_fire=bool(evidence[index] >= FIRING_THRESHOLDS[sensitivity]),
            concepts=[
                {"name": name, "score": level}
                for name, level in services.scheduler.reports[streams[index]].concepts.items()
            ],
            new_concepts=services.scheduler.reports[streams[index]].new_concepts,
            parts=[_part(str(leaf), float(levels[place])) for leaf, levels in parts.items()],
        )
        for place, index in enumerate(best)
    ]


def _part(query: str, score: float) -> Part:
    return {"query": query, "score": None if math.isnan(score) else round(score, 6)}
