"""Save what a concept's name stands for."""

from streamd.errors import ConflictError, InvalidError
from streamd.records.concepts import MOST_DESCRIPTIONS, Description
from streamd.scheduler.library import Library
from streamd.teaching.recipes import Planner
from streamd.teaching.wording import check_name


async def describe(library: Library, concept: Description) -> None:
    """It replaces any description of that name."""
    lessons = await library.latest()
    check_name(concept.name)
    Planner(lessons, ()).describe(concept.description)
    if (before := lessons.described(concept.name)) and before.name != concept.name:
        raise ConflictError(f"a query cannot tell this name from '{before.name}': use that one")
    if not before and len(lessons.descriptions) >= MOST_DESCRIPTIONS:
        raise InvalidError(f"the limit of {MOST_DESCRIPTIONS:,} described concepts is reached")
    await library.store.descriptions.put(concept.name, concept)
    await library.latest()
