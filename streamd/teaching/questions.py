"""The pictures that a rule can be asked about: history's, or else its alerts' and live ones."""

import asyncio
from collections.abc import Collection
from datetime import datetime

import numpy as np

from streamd.core.query import Query
from streamd.core.sample import Encoding, Encodings
from streamd.core.scenes import scene_name
from streamd.records.base import Record
from streamd.records.rules import Rule
from streamd.scheduler.listeners import moment
from streamd.server.services import Services
from streamd.teaching.picture_source import live_encoding
from streamd.teaching.uncertainty import questions

MOST_SCENES = 2_000
MOST_ALERTS = 50
MOST_LIVE = 100


class Question(Record):
    """Does this picture show the rule's query? With no scene or alert, it is the live one."""

    stream: str
    at: datetime
    scene: str | None = None
    alert: str | None = None
    score: float = 0.0


async def ask(services: Services, rule: Rule, skip: Collection[str], most: int) -> list[Question]:
    """`skip` names scenes, alerts and live streams."""
    query = await (await services.queries()).read(rule.query, rule.name, rule.reading)
    streams = [
        each for each in services.scheduler.streams if services.scheduler.covers(rule.scope, each)
    ]
    if len(scenes := await services.history.sample(streams, MOST_SCENES)):
        spans, pool = scenes.spans, scenes.encodings
        found = [
            Question(stream=stream, at=moment(float(at)), scene=scene_name(int(scene)))
            for stream, at, scene in zip(spans.streams, spans.started, spans.ids, strict=True)
        ]
    elif pairs := await _alerts(services, rule) + await _live(services, query, streams):
        found, pool = [each for each, _ in pairs], Encodings.stack([each for _, each in pairs])
    else:
        return []
    teaching = services.teaching_cache.teaching
    answered = (
        teaching.encodings.get(each.id) for each in teaching.answers_of(rule.name, rule.query)
    )
    skipped = [(each.scene or each.alert or each.stream) in skip for each in found]
    settled = np.vstack([pool.embedding[skipped], *(each.embedding for each in answered if each)])
    chosen = await asyncio.to_thread(questions, query, pool, settled, most)
    return [found[row].model_copy(update={"score": round(score, 6)}) for row, score in chosen]


async def _alerts(services: Services, rule: Rule) -> list[tuple[Question, Encoding]]:
    return [
        (Question(stream=alert.stream, at=alert.started_at, alert=alert.id), encoding)
        for alert in await services.alerts.page(MOST_ALERTS, rule=rule.name)
        if (alert.kind, alert.query) == ("seen", rule.query)
        and (encoding := await services.alert_files.encoding(alert.id))
    ]


async def _live(
    services: Services, query: Query, streams: Collection[str]
) -> list[tuple[Question, Encoding]]:
    ranked, scores, _ = services.engine.rank(query)
    covered = set(streams)
    doubtful = [
        ranked[each] for each in np.argsort(np.abs(scores - 0.5)) if ranked[each] in covered
    ]
    return [
        (Question(stream=stream, at=moment(None)), encoding)
        for stream in doubtful[:MOST_LIVE]
        if (encoding := await live_encoding(services, stream, query))
    ]
