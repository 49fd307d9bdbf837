"""What every format is read into, and written from."""

import re
from dataclasses import dataclass, field
from typing import Any

Fields = dict[str, Any]
"""Those of a new stream, not yet checked."""

_LINE_END = re.compile(r"\r\n?|\n")
_FENCE = re.compile(r"```\w*\s*")
_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\x1a"))


@dataclass(frozen=True)
class Entry:
    line: int
    fields: Fields = field(default_factory=dict, repr=False)
    fault: str | None = None
    may_share_url: bool = False
    """Its name was chosen for this list, so it counts beside another entry with its URL."""


@dataclass(frozen=True)
class Listing:
    entries: list[Entry]
    notes: list[str] = field(default_factory=list)


def lines_of(text: str) -> list[str]:
    """The marks of a code block that was copied from a page or a chat read as empty lines."""
    lines = _LINE_END.split(text.translate(_INVISIBLE))
    return ["" if _FENCE.fullmatch(line) else line for line in lines]
