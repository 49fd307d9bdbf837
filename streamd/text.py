"""A file's bytes as text."""

import charset_normalizer

from streamd.errors import InvalidError

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def decode(data: bytes, name: object) -> str:
    found = charset_normalizer.from_bytes(data, cp_isolation=_ENCODINGS, preemptive_behaviour=False)
    if (best := found.best()) is None:
        raise InvalidError(f"{name} is not text: save it as UTF-8")
    return str(best)
