"""Save what a concept's name stands for."""

from streamd.errors import ConflictError, InvalidError
from streamd.query.planner import Planner
from streamd.query.teaching_cache import TeachingCache
from streamd.query.terms import check_name
from streamd.records.concepts import MOST_DESCRIPTIONS, Description


async def describe(teaching_cache: TeachingCache, concept: Description) -> None:
    """It replaces any description of that name."""
    teaching = await teaching_cache.latest()
    check_name(concept.name)
    Planner(teaching, ()).describe(concept.description)
    if (before := teaching.described(concept.name)) and before.name != concept.name:
        raise ConflictError(f"a query cannot tell this name from '{before.name}': use that one")
    if not before and len(teaching.descriptions) >= MOST_DESCRIPTIONS:
        raise InvalidError(f"the limit of {MOST_DESCRIPTIONS:,} described concepts is reached")
    await teaching_cache.store.descriptions.put(concept.name, concept)
    await teaching_cache.latest()
