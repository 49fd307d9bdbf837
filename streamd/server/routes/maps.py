"""The streams, or one stream's scenes, laid out by likeness."""

from collections.abc import Sequence
from datetime import datetime
from typing import Annotated

import numpy as np
from fastapi import APIRouter, Query

from streamd.core.scenes import Period, Scene, Scenes, scene_name
from streamd.core.scope import Scope
from streamd.core.zapping import MATCH
from streamd.history.search import score_scenes
from streamd.history.service import History
from streamd.maps.drawings import Drawing, Drawings
from streamd.query.reader import QueryReader
from streamd.records.alerts import moment
from streamd.records.base import Record
from streamd.scheduler.live_streams import LiveStreams

MOST_PLACES = 1_000


class Place(Record):
    stream: str
    scene: str | None
    pictured_by: str | None
    """The scene whose thumbnail shows what was laid out. A stream with no history has none."""
    started_at: datetime
    ended_at: datetime
    column: int
    row: int
    cluster: int
    score: float | None
    match: bool


class Map(Record):
    places: list[Place]
    clusters: list[str]
    """Their names, by number."""


def routes(
    reader: QueryReader, live: LiveStreams, history: History, drawings: Drawings
) -> APIRouter:
    router = APIRouter(tags=["map"])

    @router.get("/map")
    async def draw_map(
        stream: str | None = None,
        tag: str | None = None,
        q: str | None = None,
        limit: Annotated[int, Query(ge=1, le=MOST_PLACES)] = 200,
        fresh: bool = False,
    ) -> Map:
        """Of the live streams, or of the scenes of `stream`. Past `limit`, they are taken evenly.

        A layout is kept for two minutes, unless `fresh` is given. `q` scores each place.
        """
        scope = (
            Scope(frozenset([stream])) if stream else Scope(tags=frozenset([tag] if tag else []))
        )
        query = await reader.read(q, scope) if q else None

        async def gather() -> Scenes | None:
            if not stream:
                return _present(scope, limit)
            return await history.scenes(Period(streams=frozenset([stream])), limit)

        # A drawing that was begun before an erasure is never shown after it.
        key = scope, limit, await history.last_erased()
        if not (drawing := await drawings.of(key, gather, fresh)):
            return Map(places=[], clusters=[])
        scores: Sequence[float | None] = [None] * len(drawing.scenes)
        if query and stream:
            scores = await history.read(lambda view: score_scenes(view, query, drawing.scenes))
        elif query:
            names, levels, _ = live.engine.rank(query)
            scores = list(
                map(
                    dict(zip(names, levels.tolist(), strict=True)).get, drawing.scenes.spans.streams
                )
            )
        places = [_place(drawing, row, score, bool(stream)) for row, score in enumerate(scores)]
        return Map(places=places, clusters=drawing.clusters)

    def _present(scope: Scope, limit: int) -> Scenes | None:
        engine = live.engine
        names = sorted(name for name in engine.live if live.covers(scope, name))
        if not names:
            return None
        chosen = np.linspace(0, len(names) - 1, min(limit, len(names))).round().astype(int)
        past = engine.matrix.past([names[each] for each in chosen])
        newest = {name: row for row, name in enumerate(past.streams)}
        present = history.recorder.buffer.present
        return Scenes.stack(
            [
                Scene(
                    present(name) or 0,
                    name,
                    at := engine.live[name].shown_at,
                    at,
                    past.encodings.row(row),
                )
                for name, row in newest.items()
            ]
        )

    return router


def _place(drawing: Drawing, index: int, score: float | None, is_past: bool) -> Place:
    spans, (column, row, cluster) = drawing.scenes.spans, drawing.cells[index].tolist()
    scene = scene_name(int(spans.ids[index])) if spans.ids[index] else None
    return Place(
        stream=spans.streams[index],
        scene=scene if is_past else None,
        pictured_by=scene,
        started_at=moment(spans.started[index]),
        ended_at=moment(spans.ended[index]),
        column=column,
        row=row,
        cluster=cluster,
        score=score and round(score, 6),
        match=(score or 0) >= MATCH,
    )
