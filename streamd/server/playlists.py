"""Read a pasted list of streams: an M3U playlist, or one URL a line."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from streamd.errors import InvalidError
from streamd.server.admission import tidy_name

_ATTRIBUTE = re.compile(r'([\w-]{1,64})="([^"]*)"')
_LINE_END = re.compile(r"\r\n?|\n")


@dataclass(frozen=True)
class Entry:
    line: int
    url: str
    title: str | None
    tags: list[str]


def entries(text: str) -> Iterator[Entry]:
    title, tags = None, []
    for number, line in enumerate(_LINE_END.split(text.removeprefix("\ufeff")), 1):
        line = line.strip()
        directive, _, value = line.partition(":")
        match directive.upper():
            case "#EXT-X-TARGETDURATION" | "#EXT-X-STREAM-INF":
                raise InvalidError("this is one HLS stream's own playlist: add its URL instead")
            case "#EXTINF":
                attributes = {name.lower(): each for name, each in _ATTRIBUTE.findall(value)}
                named = _ATTRIBUTE.sub("", value).partition(",")[2].strip()
                named = named or attributes.get("tvg-name", "")
                title, tags = (
                    tidy_name(named) if named else None,
                    _tags(attributes.get("group-title")),
                )
            case "#EXTGRP":
                tags = _tags(value)
            case _ if line and not line.startswith("#"):
                yield Entry(number, line.strip('"'), title, tags)
                title, tags = None, []


def _tags(groups: str | None) -> list[str]:
    return [tidy_name(group) for group in (groups or "").split(";") if group.strip()]
