"""Save what a concept's name stands for, from the API or from the config."""

import logging
from collections.abc import Sequence

from streamd.errors import ConflictError, InvalidError
from streamd.records.concepts import MOST_DESCRIPTIONS, Description, NewDescription
from streamd.scheduler.library import Library
from streamd.store.catalog import Catalog
from streamd.teaching.recipes import Planner
from streamd.teaching.uses import check_configured
from streamd.teaching.wording import check_name

log = logging.getLogger(__name__)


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


async def apply_descriptions(
    library: Library, catalog: Catalog, configured: Sequence[NewDescription]
) -> None:
    """As with rules, what was added through the API is never changed or removed here."""
    check_configured(configured)
    lessons, table = await library.latest(), library.store.descriptions
    for each in configured:
        concept = Description(**dict(each), origin="config")
        if (before := lessons.described(each.name)) and before.origin == "api":
            log.warning(
                "The config's '%s' is left out: it was described through the API", each.name
            )
        elif before != concept:
            await table.put(each.name, concept)
    if not await catalog.has_scheduler():  # Else the rest may be from that other server's config.
        names = {each.name for each in configured}
        for stored in lessons.descriptions:
            if stored.origin == "config" and stored.name not in names:
                await table.remove(stored.name)
    await library.latest()
