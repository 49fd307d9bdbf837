"""Teach a rule: say whether it was right about a picture."""

import hashlib
from datetime import UTC, datetime
from typing import Annotated

from fastapi import APIRouter, Query

from streamd.errors import ConflictError, InvalidError, NotFoundError
from streamd.images import LARGEST_PICTURE
from streamd.query.teaching_data import TeachingData
from streamd.records.base import Record
from streamd.records.rules import Rule
from streamd.records.teaching import MOST_ANSWERS, MOST_ANSWERS_A_RULE, Answer, Verdict
from streamd.server.roles import needs
from streamd.server.safeguards import body_limit
from streamd.server.services import Given, Services
from streamd.teaching.picture_source import PICTURE_BODY, Source
from streamd.teaching.questions import Question, ask

MOST_QUESTIONS = 50
MOST_SKIPPED = 200

_ID_DIGITS = 16

router = APIRouter(tags=["answers"])


class AnswerView(Answer):
    counts: bool
    """False for one that was given while the rule had another query."""


class AnswerList(Record):
    answers: list[AnswerView]


class QuestionList(Record):
    query: str
    questions: list[Question]


@router.get("/rules/{name}/answers")
async def list_answers(services: Given, name: str) -> AnswerList:
    """Newest first."""
    rule, teaching = await services.catalog.rules.get(name), await services.teaching_cache.current()
    counted = {each.id for each in teaching.answers_of(name, rule.query)}
    answers = reversed(teaching.answers_of(name))
    return AnswerList(answers=[AnswerView(**dict(a), counts=a.id in counted) for a in answers])


@router.post(
    "/rules/{name}/answers",
    status_code=201,
    dependencies=[needs("rules")],
    openapi_extra=PICTURE_BODY,
)
@body_limit(LARGEST_PICTURE)
async def add_answer(services: Given, name: str, verdict: Verdict, source: Source) -> AnswerView:
    """`right` says that the picture shows the rule's query, or that its alert was right.

    A second answer about the same picture replaces the first.
    """
    rule, shows = await _teachable(services, name), verdict == "right"
    if source.alert and (alert := await services.alerts.find(source.alert)):
        if (alert.rule, alert.query) != (name, rule.query):
            raise ConflictError(
                f"that alert is of the rule {alert.rule!r} with the query {alert.query!r}, and so "
                f"says nothing of the rule {name!r} as it is now"
            )
        shows ^= alert.kind == "absent"
    query = await (await services.queries()).read(rule.query, name, rule.reading)
    seen = await source.see(services, query)
    answer = Answer(
        id=hashlib.sha256(ascii((name, rule.query, seen.origin)).encode()).hexdigest()[:_ID_DIGITS],
        added_at=datetime.now(UTC),
        stream=seen.stream,
        rule=name,
        query=rule.query,
        verdict=verdict,
        shows=shows,
        alert=source.alert,
        novelty=seen.encoding.novelty,
    )
    _check_room(await services.teaching_cache.latest(), answer)
    await services.example_images.add(answer, seen.picture, seen.encoding)
    return AnswerView(**dict(answer), counts=True)


@router.delete("/rules/{name}/answers/{answer_id}", status_code=204, dependencies=[needs("rules")])
async def undo_answer(services: Given, name: str, answer_id: str) -> None:
    answers = (await services.teaching_cache.latest()).answers_of(name)
    if not (found := [each for each in answers if each.id == answer_id]):
        raise NotFoundError(f"the rule {name!r} has no answer {answer_id!r}")
    await services.example_images.remove(*found)


@router.delete("/rules/{name}/answers", status_code=204, dependencies=[needs("rules")])
async def undo_answers(services: Given, name: str) -> None:
    """All of them, also those of a rule that has left the config."""
    if not (answers := (await services.teaching_cache.latest()).answers_of(name)):
        await services.catalog.rules.get(name)
    await services.example_images.remove(*answers)


@router.get("/rules/{name}/questions")
async def list_questions(
    services: Given,
    name: str,
    limit: Annotated[int, Query(ge=1, le=MOST_QUESTIONS)] = 1,
    skip: Annotated[
        list[str] | None, Query(max_length=MOST_SKIPPED, description="Scenes, alerts or streams")
    ] = None,
) -> QuestionList:
    """The pictures whose answers would help most. Each answer changes which those are."""
    rule = await _teachable(services, name)
    return QuestionList(
        query=rule.query, questions=await ask(services, rule, {*(skip or ())}, limit)
    )


async def _teachable(services: Services, name: str) -> Rule:
    if not (rule := await services.catalog.rules.get(name)).has_query:
        raise InvalidError(f"a rule of the kind '{rule.kind}' has no query to teach")
    return rule


def _check_room(teaching: TeachingData, answer: Answer) -> None:
    own = [each for each in teaching.answers_of(answer.rule) if each.id != answer.id]
    if len(own) >= MOST_ANSWERS_A_RULE:
        raise InvalidError(f"a rule keeps {MOST_ANSWERS_A_RULE} answers at most: undo some first")
    if sum(each.id != answer.id for each in teaching.answers) >= MOST_ANSWERS:
        raise InvalidError(f"the limit of {MOST_ANSWERS:,} answers is reached: undo some first")
