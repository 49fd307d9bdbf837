"""Check the zones that a query names."""

from collections.abc import Iterable

from streamd.core.formula import leaves
from streamd.errors import InvalidError
from streamd.language.grammar import parse
from streamd.records.zones import NewZone

_MOST_LISTED = 10


def named_zones(text: str) -> list[str]:
    return [leaf.zone for leaf in leaves(parse(text)) if leaf.zone] if "@" in text else []


def check_zones(text: str, zones: Iterable[NewZone]) -> None:
    """`zones` are those of the streams in scope. A misspelt one would be silent for ever."""
    known = {zone.name.casefold(): zone.name for zone in zones if not zone.mask}
    for name in named_zones(text):
        if name.casefold() not in known:
            others = ", ".join(sorted(known.values())[:_MOST_LISTED])
            raise InvalidError(
                f"None of these streams has a zone named '{name}'"
                + (f" (they have {others})" if others else "")
                + ". Draw it on the page, or add it with 'streamd zone add' or in the config."
            )
