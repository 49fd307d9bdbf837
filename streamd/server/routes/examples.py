"""Pictures that a query can name, as `like:ID`."""

import asyncio
import hashlib
from datetime import UTC, datetime

from fastapi import APIRouter, Response

from streamd.errors import InvalidError, NotFoundError
from streamd.images import LARGEST_PICTURE
from streamd.records.base import Record
from streamd.records.teaching import MOST_EXAMPLES, Example, Export
from streamd.server.roles import needs
from streamd.server.safeguards import body_limit
from streamd.server.services import Given
from streamd.teaching.picture_source import PICTURE_BODY, Source
from streamd.teaching.uses import check_example_unused

_ID_DIGITS = 10

router = APIRouter(tags=["examples"])


class ExampleView(Example):
    term: str
    """What names it in a query."""


class ExampleList(Record):
    examples: list[ExampleView]


@router.get("/examples")
async def list_examples(services: Given) -> ExampleList:
    """Newest first."""
    examples = (await services.teaching_cache.current()).examples.values()
    newest_first = sorted(examples, key=lambda each: each.added_at, reverse=True)
    return ExampleList(examples=list(map(_view, newest_first)))


@router.post(
    "/examples", status_code=201, dependencies=[needs("rules")], openapi_extra=PICTURE_BODY
)
@body_limit(LARGEST_PICTURE)
async def add_example(services: Given, source: Source) -> ExampleView:
    """The same picture always gets the same id."""
    seen = await source.see(services)
    example_id = hashlib.sha256(seen.picture).hexdigest()[:_ID_DIGITS]
    examples = (await services.teaching_cache.latest()).examples
    if example_id not in examples and len(examples) >= MOST_EXAMPLES:
        raise InvalidError(f"the limit of {MOST_EXAMPLES:,} examples is reached: remove some first")
    example = Example(id=example_id, added_at=datetime.now(UTC), stream=seen.stream)
    await services.example_images.add(example, seen.picture, seen.encoding)
    return _view(example)


@router.get("/examples/{example_id}/picture", response_class=Response)
async def example_picture(services: Given, example_id: str) -> Response:
    """As JPEG. It also takes the id of an answer."""
    is_id = example_id.isascii() and example_id.isalnum() and len(example_id) <= 32
    if not (is_id and (picture := await services.example_images.picture(example_id))):
        raise _unknown(example_id)
    return Response(picture, media_type="image/jpeg")


@router.delete("/examples/{example_id}", status_code=204, dependencies=[needs("rules")])
async def remove_example(services: Given, example_id: str) -> None:
    teaching = await services.teaching_cache.latest()
    if not (example := teaching.examples.get(example_id)):
        raise _unknown(example_id)
    check_example_unused(teaching, example_id)
    await services.example_images.remove(example)


@router.get("/lessons", response_model=Export)
async def export_lessons(services: Given) -> Response:
    """Descriptions, examples and answers, for `streamd replay --lessons`."""
    teaching, model = await services.teaching_cache.latest(), services.setup.settings.model
    text = await asyncio.to_thread(lambda: teaching.export(model).model_dump_json())
    return Response(text, media_type="application/json")


def _view(example: Example) -> ExampleView:
    return ExampleView(**dict(example), term=f"like:{example.id}")


def _unknown(example_id: str) -> NotFoundError:
    return NotFoundError(f"there is no example {example_id!r}")
