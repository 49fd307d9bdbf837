"""A file's bytes as text."""

import charset_normalizer

from streamd.errors import InvalidError

_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]


def decode(data: bytes, name: object) -> str:
    found = charset_normalizer.from_bytes(data, cp_isolation=_ENCODINGS, preemptive_behaviour=False)
    if (best := found.best()) is None or "\0" in str(best):
        raise InvalidError(f"{name} is not plain text: save it as text or CSV, in UTF-8")
    return str(best)
