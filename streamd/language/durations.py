"""Lengths of time as people write them in a query."""

import re

from streamd.errors import InvalidError

LONGEST = 86_400

DURATION = r"(?:[0-9]+(?:\.[0-9]+)?\s*|an?\s+)(?:s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:(?:ou)?rs?)?|d(?:ays?)?)\b"  # noqa: E501

_SECONDS = {"s": 1, "m": 60, "h": 3_600, "d": 86_400}


def seconds_in(duration: str) -> float:
    """For text that matches DURATION."""
    found = re.match(r"([0-9.]+|an?)\s*(.)", duration.casefold())
    assert found
    seconds = (1 if found[1].isalpha() else float(found[1])) * _SECONDS[found[2]]
    if not 1 <= seconds <= LONGEST:
        raise InvalidError(f"A query looks back from 1 second to 24 hours, not '{duration}'.")
    return seconds
