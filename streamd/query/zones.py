"""Check the zones that a query names."""

from collections.abc import Iterable, Sequence

from streamd.core.formula import Formula, Things, leaves, walk
from streamd.errors import InvalidError
from streamd.query.grammar import parse
from streamd.records.zones import NewZone

_MOST_LISTED = 10


def named_zones(query: str | Formula) -> list[str]:
    if isinstance(query, str):
        return named_zones(parse(query)) if "@" in query else []
    origins = [node.origin for node in walk(query) if isinstance(node, Things) and node.origin]
    return [*origins, *(leaf.zone for leaf in leaves(query) if leaf.zone)]


def missing_zones(query: str | Formula, zones: Iterable[NewZone]) -> set[str]:
    """The zones that the query names, and that are not among these."""
    if not (named := named_zones(query)):
        return set()
    known = {zone.name.casefold() for zone in zones if not zone.mask}
    return {name for name in named if name.casefold() not in known}


def check_zones(query: str | Formula, zones: Sequence[NewZone]) -> None:
    """Refuse a query that names a zone which is not among `zones`: it could never match."""
    if missing := missing_zones(query, zones):
        others = ", ".join(sorted({zone.name for zone in zones if not zone.mask})[:_MOST_LISTED])
        raise InvalidError(
            f"No stream that is asked about has a zone named '{min(missing)}'"
            + (f" (they have: {others})" if others else "")
            + ". Draw it on the page, or add it with 'streamd zone add' or in the config."
        )
