"""What the streams showed in the past."""

import math
import time
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Literal

from fastapi import APIRouter, Query, Response
from pydantic import ValidationError

from streamd.core.alerting import Sensitivity
from streamd.core.scenes import Period
from streamd.core.scope import Scope
from streamd.core.zapping import MATCH
from streamd.errors import InvalidError, NotFoundError
from streamd.history import results
from streamd.history.recount import gaps
from streamd.history.search import search
from streamd.history.times import read_time
from streamd.records.alerts import Alert
from streamd.records.base import Name
from streamd.records.history import Backtest, Findings, SceneView, Timeline, Usage
from streamd.records.rules import Condition, NewRule
from streamd.scheduler.listeners import moment
from streamd.server.services import Given, Services
from streamd.server.zones import require_zones
from streamd.validation import describe

if TYPE_CHECKING:
    from streamd.history.reader import SceneReader

MOST_RESULTS = 1_000
MOST_GAPS = 100
MOST_ALERTS = 1_000

_BACKTESTED = {*Condition.model_fields, "kind", "cooldown_seconds", "hours", "time_zone"}

router = APIRouter(tags=["history"])

Filter = Annotated[list[Name] | None, Query()]
Limit = Annotated[int, Query(ge=1, le=MOST_RESULTS)]
Time = Annotated[str | None, Query(description="How long ago, such as `1h`, or an RFC 3339 time")]


@router.get("/history")
async def search_history(
    services: Given,
    q: str,
    since: Time = None,
    until: Time = None,
    stream: Filter = None,
    tag: Filter = None,
    limit: Limit = 20,
    min_score: Annotated[float, Query(gt=0, le=1)] = MATCH,
) -> Findings:
    """When and where this was seen, best first, and when nobody was looking."""
    query = await (await services.queries()).read(q)
    period = await _period(services, since, until, stream, tag)
    asked = services.scheduler.streams if period.streams is None else period.streams
    recorded = services.scheduler.recorded if services.setup.settings.history else set()
    unrecorded = sorted((asked & services.scheduler.streams) - recorded)
    expected, until_now = asked - set(unrecorded), _until_now(period)

    def find(view: "SceneReader") -> Findings:
        hits = search(view, query, period, min_score, limit, services.setup.vocabulary.embeddings)
        found = results.describe_hits(view, hits)
        is_miss = bool(found) and hits[0].score < min_score
        return Findings(
            results=[] if is_miss else found,
            closest=found[0] if is_miss else None,
            gaps=gaps(view, expected, until_now, services.engine.live)[:MOST_GAPS],
            unrecorded=unrecorded,
            fault=services.history.recorder.fault,
        )

    findings = await services.history.read(find)
    if not findings.results:  # A zone that has been removed may still have a past.
        await require_zones(services.catalog, q, Scope(period.streams or frozenset()))
    return findings


@router.get("/history/backtest")
async def backtest(
    services: Given,
    q: str | None = None,
    rule: Name | None = None,
    kind: Literal["seen", "absent"] | None = None,
    since: Time = None,
    stream: Filter = None,
    tag: Filter = None,
    sensitivity: Sensitivity | None = None,
    for_seconds: float | None = None,
    cooldown_seconds: float | None = None,
    hours: str | None = None,
    time_zone: str | None = None,
    limit: Limit = 20,
) -> Backtest:
    """About how often such a rule would have fired, in the past day unless `since` is given.

    With `rule`, the answers that taught it count. With no `q`, its reading and settings hold.
    """
    fields: dict[str, object] = {"name": "backtest"}
    reading = None
    if rule:
        standing = await services.catalog.rules.get(rule)
        if q is None:
            fields |= standing.model_dump(include=_BACKTESTED)
            reading = standing.reading
    given = {"query": q, "kind": kind, "streams": stream, "tags": tag, "hours": hours}
    given |= {"sensitivity": sensitivity, "time_zone": time_zone}
    seconds = {"for_seconds": for_seconds, "cooldown_seconds": cooldown_seconds}
    fields |= {name: value for name, value in (given | seconds).items() if value is not None}
    try:
        tried = NewRule.model_validate(fields)
    except ValidationError as error:
        raise InvalidError(describe(error.errors())) from None
    if not tried.has_query:
        raise InvalidError(f"a rule of the kind '{tried.kind}' has no query to try on the past")
    query = await (await services.queries()).read(tried.query, rule, reading)
    period = await _period(services, since or "1d", None, tried.streams, tried.tags)
    await require_zones(services.catalog, reading or tried.query, tried.scope)
    if period.streams is None:  # A rule cannot fire on a stream that has been removed.
        period = replace(period, streams=frozenset(services.scheduler.streams))
    return await services.history.read(
        lambda view: results.backtest(view, tried, query, period, limit)
    )


@router.get("/history/timeline")
async def timeline(
    services: Given,
    stream: Annotated[Name, Query()],
    since: Time = None,
    until: Time = None,
    limit: Limit = 200,
) -> Timeline:
    """A stream's scenes, alerts and concepts, in the past day unless `since` is given."""
    period = _until_now(await _period(services, since, until, [stream], None))
    live = services.engine.live
    found = await services.history.read(lambda view: results.timeline(view, period, limit, live))
    found.alerts = await _alerts(services, stream, replace(period, since=found.since.timestamp()))
    return found


@router.get("/history/usage")
async def usage(services: Given) -> Usage:
    """How much is stored, and the limits."""
    starts, size = await services.history.usage()
    settings = services.setup.settings
    return Usage(
        enabled=settings.history,
        scenes=len(starts),
        bytes=size,
        oldest=moment(float(starts.min())) if len(starts) else None,
        kept_days=settings.history_days,
        kept_gb=settings.history_gb,
        fault=services.history.recorder.fault,
    )


@router.get("/history/scenes/{scene}")
async def get_scene(services: Given, scene: str) -> SceneView:
    return results.describe(await services.history.scene(scene))


@router.get("/history/scenes/{scene}/thumbnail", response_class=Response)
async def thumbnail(services: Given, scene: str) -> Response:
    """The picture that stands for a scene, as WebP. 204 if it has none, or is gone."""
    webp = await services.history.thumbnail(scene)
    return Response(webp, media_type="image/webp") if webp else Response(status_code=204)


@router.delete("/history", status_code=204)
async def forget(
    services: Given,
    stream: Filter = None,
    every: Annotated[bool, Query(alias="all")] = False,
    since: Time = None,
    until: Time = None,
) -> None:
    """Delete these streams' past for good: all of it, or what reaches into the period."""
    if bool(stream) == every:
        raise InvalidError("name the streams to forget, or ask for all, but not both")
    if "" in (since, until):  # As from a script's unset variable, which must not mean "always".
        raise InvalidError("'since' or 'until' is empty: give a time, or leave it out")
    await services.history.erase(await _period(services, since, until, stream, None))
    services.drawings.forget()


async def _period(
    services: Services,
    since: str | None,
    until: str | None,
    streams: list[str] | None,
    tags: list[str] | None,
) -> Period:
    """A stream that has been removed may still be named, for as long as it has a past."""
    now, scheduler = time.time(), services.scheduler
    start = read_time(since, now) if since else -math.inf
    end = read_time(until, now) if until else math.inf
    if start > min(end, now):
        raise InvalidError(f"'since' must be earlier than {'until' if end < now else 'now'}")
    if not streams and not tags:
        return Period(start, end)
    scope = Scope(frozenset(streams or ()), frozenset(tags or ()))
    registered = await services.catalog.streams.all() if tags else []
    tagged = {each.name for each in registered if scope.covers(each.name, frozenset(each.tags))}
    if unknown := scope.streams - scheduler.streams:
        watches = await services.history.read(lambda view: view.watched(Period(streams=unknown)))
        for name in sorted(unknown - {each.stream for each in watches}):
            if not await services.catalog.streams.find(name):
                raise NotFoundError(f"there is no stream named '{name}', nor any history of one")
    return Period(start, end, scope.streams | tagged)


def _until_now(period: Period) -> Period:
    return replace(period, until=min(period.until, time.time()))


async def _alerts(services: Services, stream: str, period: Period) -> list[Alert]:
    """The newest that were raised by its end, and were firing at some time in it."""
    before = f"{round(period.until * 1e6):014x}"
    return [
        alert
        for alert in await services.alerts.page(MOST_ALERTS, before, stream=stream)
        if alert.ended_at is None or alert.ended_at.timestamp() >= period.since
    ]
