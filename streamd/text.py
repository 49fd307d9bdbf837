"""Users' text: from a file's bytes, and fit to be shown."""

import unicodedata

from streamd.errors import InvalidError

_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
_JOINERS = "\u200c\u200d"  # Persian and emoji need them.


def decode(data: bytes, name: object) -> str:
    import charset_normalizer  # Most commands read no file, and must start quickly.

    found = charset_normalizer.from_bytes(data, cp_isolation=_ENCODINGS, preemptive_behaviour=False)
    if (best := found.best()) is None or "\0" in str(best):
        raise InvalidError(f"{name} is not plain text: save it as text or CSV, in UTF-8")
    return str(best)


def is_showable(character: str) -> bool:
    """False for what could drive a terminal, or reorder the text around it."""
    return (
        character.isprintable() or character in _JOINERS or unicodedata.category(character) == "Zs"
    )
