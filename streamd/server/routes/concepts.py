"""The concepts that users add."""

from fastapi import APIRouter

from streamd.records.base import Name, Record
from streamd.server.services import Given

router = APIRouter(tags=["concepts"])


class NewConcept(Record):
    name: Name


class ConceptList(Record):
    concepts: list[str]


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
