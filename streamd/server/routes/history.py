"""What the streams showed in the past."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query, Response

from streamd.core.alerting import Sensitivity
from streamd.core.intervals import Order
from streamd.core.zapping import MATCH
from streamd.errors import InvalidError
from streamd.history import results
from streamd.history.findings import HistoryQueries
from streamd.history.paging import Wanted
from streamd.history.service import History
from streamd.maps.drawings import Drawings
from streamd.records.base import Name
from streamd.records.history import Backtest, Findings, SceneView, Timeline, Usage

MOST_RESULTS = 1_000

Filter = Annotated[list[Name] | None, Query()]
Limit = Annotated[int, Query(ge=1, le=MOST_RESULTS)]
Time = Annotated[str | None, Query(description="How long ago, such as `1h`, or an RFC 3339 time")]


def routes(history: History, queries: HistoryQueries, drawings: Drawings) -> APIRouter:
    router = APIRouter(tags=["history"])

    @router.get("/history")
    async def search_history(
        q: str,
        since: Time = None,
        until: Time = None,
        stream: Filter = None,
        tag: Filter = None,
        limit: Limit = 20,
        min_score: Annotated[float, Query(gt=0, le=1)] = MATCH,
        order: Order = "best",
        after: Annotated[str | None, Query(description="The `next` of the page before")] = None,
    ) -> Findings:
        """When and where this was seen, and when nobody was looking."""
        period = await queries.period(since, until, stream, tag)
        return await queries.search(q, period, Wanted(min_score, limit, order, after))

    @router.get("/history/backtest")
    async def backtest(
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
        given = {"query": q, "kind": kind, "streams": stream, "tags": tag, "hours": hours}
        given |= {"sensitivity": sensitivity, "time_zone": time_zone}
        seconds = {"for_seconds": for_seconds, "cooldown_seconds": cooldown_seconds}
        fields = {name: value for name, value in (given | seconds).items() if value is not None}
        return await queries.backtest(rule, dict(fields), since or "1d", limit)

    @router.get("/history/timeline")
    async def timeline(
        stream: Annotated[Name, Query()],
        since: Time = None,
        until: Time = None,
        limit: Limit = 200,
    ) -> Timeline:
        """A stream's scenes, alerts and concepts. With no `since`, from its last recorded day."""
        return await queries.timeline(stream, await queries.period(since, until, [stream]), limit)

    @router.get("/history/usage")
    async def usage() -> Usage:
        """How much is stored, and the limits."""
        return await queries.usage()

    @router.get("/history/scenes/{scene}")
    async def get_scene(scene: str) -> SceneView:
        return results.describe(await history.scene(scene))

    @router.get("/history/scenes/{scene}/thumbnail", response_class=Response)
    async def thumbnail(scene: str) -> Response:
        """The picture that stands for a scene, as WebP. 204 if it has none, or is gone."""
        webp = await history.thumbnail(scene)
        return Response(webp, media_type="image/webp") if webp else Response(status_code=204)

    @router.delete("/history", status_code=204)
    async def forget(
        stream: Filter = None,
        every: Annotated[bool, Query(alias="all")] = False,
        since: Time = None,
        until: Time = None,
    ) -> None:
        """Delete these streams' past for good: all of it, or just the period."""
        if bool(stream) == every:
            raise InvalidError("name the streams to forget, or ask for all, but not both")
        if "" in (since, until):  # As from a script's unset variable, which must not mean "always".
            raise InvalidError("'since' or 'until' is empty: give a time, or leave it out")
        await history.erase(await queries.period(since, until, stream))
        drawings.forget()

    return router
