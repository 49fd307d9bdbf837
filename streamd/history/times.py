"""A moment as people give it: a date and time, or how long ago."""

import re
from datetime import datetime

from streamd.errors import InvalidError

_UNITS = {"w": 604_800, "d": 86_400, "h": 3_600, "m": 60, "s": 1}
_UNIT = r"w(?:eeks?)?|d(?:ays?)?|h(?:(?:ou)?rs?)?|m(?:in(?:ute)?s?)?|s(?:ec(?:ond)?s?)?"
_PART = rf"([0-9]+(?:\.[0-9]+)?) *({_UNIT}) *"
_LONGEST_TEXT = 64
_LATEST = 2**33  # In the year 2242.


def read_time(text: str, now: float) -> float:
    """As a Unix time. A date with no offset is in this machine's time zone."""
    plain = text.strip()[:_LONGEST_TEXT]
    if re.fullmatch(f"(?:{_PART})+(?:ago)?", plain.lower()):
        parts = re.findall(_PART, plain.lower())
        at = now - sum(float(number) * _UNITS[unit[0]] for number, unit in parts)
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
