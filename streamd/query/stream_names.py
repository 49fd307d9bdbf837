"""Find the streams that a query compares with."""

from collections.abc import Collection
from dataclasses import replace
from difflib import get_close_matches

from streamd.core.formula import And, Formula, More, Not, Or, Then
from streamd.errors import InvalidError


def with_streams(formula: Formula, streams: Collection[str]) -> Formula:
    """In "than the Lobby", the words become the name `lobby`, if a stream has it."""
    match formula:
        case More(stream=str(words)):
            return replace(formula, stream=_named(words, streams))
        case Not(part):
            return Not(with_streams(part, streams))
        case And(parts) | Or(parts):
            return replace(formula, parts=tuple(with_streams(each, streams) for each in parts))
        case Then(first, second, seconds):
            return Then(with_streams(first, streams), with_streams(second, streams), seconds)
    return formula


def _named(words: str, streams: Collection[str]) -> str:
    if words in streams:
        return words
    names = {_loose(name): name for name in streams}
    if found := names.get(_loose(words)):
        return found
    close = get_close_matches(_loose(words), names, n=1)
    raise InvalidError(
        f"There is no stream named '{words}' to compare with"
        + (f" (did you mean '{names[close[0]]}'?)" if close else "")
        + ". After 'than', name a stream or a moment, such as '10 minutes ago'. To look for "
        "these very words, put the query in double quotes."
    )


def _loose(name: str) -> str:
    """A name as it may be said: "The Front-Door" gives "front door"."""
    words = name.casefold().replace("-", " ").replace("_", " ").split()
    return " ".join(words).removeprefix("in ").removeprefix("the ")
