"""The concepts that users add or describe."""

from contextlib import suppress

from fastapi import APIRouter

from streamd.errors import NotFoundError
from streamd.records.base import Name, Record
from streamd.records.concepts import Description, Wording
from streamd.server.describing import describe
from streamd.server.roles import needs
from streamd.server.services import Given
from streamd.teaching.uses import check_concept_unused

router = APIRouter(tags=["concepts"])


class NewConcept(Record):
    name: Name
    description: Wording | None = None
    """What the name stands for in a query. With none, it joins the vocabulary."""


class ConceptList(Record):
    concepts: list[str]
    descriptions: list[Description]


@router.get("/concepts")
async def list_concepts(services: Given) -> ConceptList:
    """The names of all that users added, and the descriptions of those that have one."""
    descriptions = list((await services.teaching_cache.current()).descriptions)
    names = {*await services.catalog.concepts.names(), *(each.name for each in descriptions)}
    return ConceptList(concepts=sorted(names), descriptions=descriptions)


@router.post(
    "/concepts", status_code=201, dependencies=[needs("rules")], response_model_exclude_none=True
)
async def add_concept(services: Given, new: NewConcept) -> NewConcept:
    """A description replaces the one before, and rules that use the name follow at once."""
    if new.description:
        await describe(
            services.teaching_cache, Description(name=new.name, description=new.description)
        )
    else:
        embedding = await (await services.queries()).embed_concept(new.name)
        await services.catalog.concepts.put(new.name, embedding)
    return new


@router.delete("/concepts/{name}", status_code=204, dependencies=[needs("rules")])
async def remove_concept(services: Given, name: str) -> None:
    teaching_cache = services.teaching_cache
    teaching = await teaching_cache.latest()
    if not (described := [each for each in teaching.descriptions if each.name == name]):
        await services.catalog.concepts.remove(name)
        return
    check_concept_unused(teaching, *described)
    await teaching_cache.store.descriptions.remove(name)
    await teaching_cache.latest()
    with suppress(NotFoundError):  # It may be in the vocabulary too.
        await services.catalog.concepts.remove(name)
