"""An M3U playlist, or one URL a line."""

import json
import re
from collections.abc import Iterable, Iterator

from streamd.admission import tidy_name
from streamd.errors import InvalidError
from streamd.lists.entries import Entry, Fields, Listing, lines_of
from streamd.lists.rows import is_row

_OWN = "#EXTSTREAMD"
"""Holds as JSON what M3U has no place for. Players pass over it."""

_ATTRIBUTE = re.compile(r'([\w-]{1,64})="([^"]*)"')
_NO_HEADER = (
    "this is a row of a table with no header: put one above the rows, such as "
    "url,username,password. If it is all one URL, put the line #EXTINF:-1, above it"
)


def read(text: str) -> Listing:
    return Listing(list(_entries(text)))


def write(streams: Iterable[Fields]) -> str:
    lines, urls = ["#EXTM3U"], set()
    for stream in streams:
        name, url = stream["name"], stream["url"]
        groups = ";".join(stream.get("tags", [])).replace('"', "'")
        info = f'-1 group-title="{groups}",{name}' if groups else f"-1,{name}"
        said = _info(info) | {"url": url.strip('"')}
        rest = {key: value for key, value in stream.items() if said.get(key) != value}
        if rest or url in urls:
            lines.append(f"{_OWN}:{json.dumps(rest, ensure_ascii=False)}")
        lines += [f"#EXTINF:{info}", url]
        urls.add(url)
    return "\n".join(lines) + "\n"


def _entries(text: str) -> Iterator[Entry]:
    said: Fields = {}
    own: str | None = None
    for number, line in enumerate(lines_of(text), 1):
        line = line.strip()
        directive, _, value = line.partition(":")
        match directive.strip().upper():
            case "#EXT-X-TARGETDURATION" | "#EXT-X-STREAM-INF":
                raise InvalidError("this is one HLS stream's own playlist: add its URL instead")
            case "#EXTINF":
                said = _info(value)
            case "#EXTGRP":
                said["tags"] = _tags(value)
            case name if name == _OWN:
                own = value
            case _ if line and not line.startswith("#"):
                yield _entry(number, said | {"url": line.strip('"')}, own)
                said, own = {}, None


def _entry(line: int, fields: Fields, own: str | None) -> Entry:
    if "name" not in fields and is_row(fields["url"]):
        return Entry(line, fault=_NO_HEADER)
    try:
        return Entry(line, fields | json.loads(own or "{}"), may_share_url=own is not None)
    except (ValueError, TypeError, RecursionError):
        return Entry(line, fault=f"the {_OWN} line above it is not a JSON object")


def _info(value: str) -> Fields:
    attributes = {name.lower(): each for name, each in _ATTRIBUTE.findall(value)}
    title = _ATTRIBUTE.sub("", value).partition(",")[2].strip() or attributes.get("tvg-name")
    return {
        "name": tidy_name(title) if title and "://" not in title else None,
        "tags": _tags(attributes.get("group-title", "")),
    }


def _tags(groups: str) -> list[str]:
    return [tidy_name(group) for group in groups.split(";") if group.strip()]
