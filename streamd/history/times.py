"""A moment as people give it: a date and time, or how long ago."""

import re
from datetime import datetime

from streamd.durations import seconds_in
from streamd.errors import InvalidError

_LONGEST_TEXT = 64
_LATEST = 2**33  # In the year 2242.


def read_time(text: str, now: float) -> float:
    """As a Unix time. A date with no offset is in this machine's time zone."""
    plain = text.strip()[:_LONGEST_TEXT]
    if (ago := seconds_in(plain.lower().removesuffix("ago"))) is not None:
        at = now - ago
    else:
        # A "+" that was not escaped in a URL arrives as a space.
        plain = re.sub(r"(T[0-9:.]+) ([0-9:]{4,5})$", r"\1+\2", plain.upper())
        try:
            at = datetime.fromisoformat(plain).timestamp()
        except (ValueError, OverflowError):
            raise InvalidError(
                f"cannot read the time {text[:_LONGEST_TEXT]!r}: give how long ago, such as 90m or "
                "7d, or a date, such as 2027-01-31T18:00"
            ) from None
    return min(max(at, 0.0), _LATEST)
