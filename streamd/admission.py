"""Decide whether a source may become a stream, and under what name."""

import re
from collections.abc import Container, Sequence
from pathlib import Path, PurePosixPath

from streamd.addresses import LINK_LOCAL, is_link_local
from streamd.errors import InvalidError
from streamd.records.base import LONGEST_NAME, Origin
from streamd.records.streams import NewStream, Stream
from streamd.text import is_showable
from streamd.urls import SourceUrl

_GENERIC_STEMS = {"index", "playlist", "master"}


def admit_url(url: SourceUrl, media_dirs: Sequence[Path], origin: Origin = "api") -> SourceUrl:
    """A file's path comes back with its links followed, so that what is checked is what plays."""
    # Workers refuse these too, so one in a config need not keep the daemon from starting.
    if origin == "api" and is_link_local(url.hostname):
        raise InvalidError(f"{url}: {LINK_LOCAL}")
    if url.path is None or url.is_device:
        return url
    try:
        path = url.path.resolve()
        is_special = path.exists() and not path.is_file()
    except (OSError, RuntimeError):
        raise InvalidError(f"the path {url} cannot be followed") from None
    if not any(path.is_relative_to(folder) for folder in media_dirs):
        allowed = ", ".join(map(str, dict.fromkeys(media_dirs))) or "none are set"
        raise InvalidError(
            f"the file {url} is outside the media folders ({allowed}): add its folder to "
            "STREAMD_MEDIA_DIRS on the server"
        )
    if is_special:
        raise InvalidError(f"{url} is not a regular file")
    return SourceUrl.parse(str(path))


def admit(new: NewStream, media_dirs: Sequence[Path], origin: Origin = "api") -> Stream:
    return Stream(
        name=new.name or suggest_name(new.url),
        url=admit_url(new.url, media_dirs, origin),
        substream=new.substream and admit_url(new.substream, media_dirs, origin),
        origin=origin,
        **new.model_dump(exclude={"name", "url", "substream"}),
    )


def suggest_name(url: SourceUrl) -> str:
    """From the masked address, so that no secret becomes a name."""
    if url.path:
        return tidy_name(url.path.stem)
    path = PurePosixPath(str(url).partition(url.host)[2].partition("?")[0])
    stem = path.parent.name if path.stem in _GENERIC_STEMS else path.stem
    return re.sub(r"[^\w.]+", "-", f"{url.host.rsplit(':', 1)[0]}-{stem}").strip("-.")[
        :LONGEST_NAME
    ]


def tidy_name(text: str) -> str:
    printable = "".join(filter(is_showable, text.replace("/", "-")))
    return printable[:LONGEST_NAME].strip(". ") or "stream"


def unused_name(name: str, taken: Container[str]) -> str:
    candidate, number = name, 1
    while candidate in taken:
        number += 1
        candidate = f"{name[: LONGEST_NAME - len(str(number)) - 1]}-{number}"
    return candidate
