"""Weekly hours, such as `mon-fri 22:00-06:00; sat,sun`, read off a wall clock."""

import re
from dataclasses import dataclass
from datetime import datetime
from typing import Self

from streamd.errors import InvalidError

_DAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
_DAY = 24 * 60
_TIME = r"([0-9]{1,2})(?:[:.]([0-9]{2}))?"
_PERIOD = re.compile(rf"([a-z,\s-]*)(?:{_TIME}\s*-\s*{_TIME})?")
_EXAMPLE = "write hours like '22:00-06:00', or 'mon-fri 18:00-08:00; sat,sun'"


@dataclass(frozen=True)
class Hours:
    periods: tuple[tuple[int, int], ...]
    """Each one's start, in minutes from Monday's midnight, and its length."""

    @classmethod
    def parse(cls, text: str) -> Self:
        """A period that runs past midnight belongs to the day on which it starts."""
        parts = re.split("[;\n]", text.lower().replace("\N{EN DASH}", "-"))
        periods = [each for part in parts if part.strip() for each in _periods(part.strip())]
        if not periods:
            raise InvalidError(_EXAMPLE)
        return cls(tuple(periods))

    def hold_at(self, local: datetime) -> bool:
        minute = local.weekday() * _DAY + local.hour * 60 + local.minute
        return any((minute - start) % (7 * _DAY) < length for start, length in self.periods)


def _periods(text: str) -> list[tuple[int, int]]:
    if not (found := _PERIOD.fullmatch(text)):
        raise InvalidError(_EXAMPLE)
    start, end = 0, _DAY
    if found[2]:
        start, end = _minutes(found[2], found[3]), _minutes(found[4], found[5])
        if start == end:
            raise InvalidError("a period starts when it ends: for whole days, name only the days")
    start %= _DAY
    return [(day * _DAY + start, (end - start) % _DAY or _DAY) for day in _days(found[1])]


def _minutes(hour: str, minute: str | None) -> int:
    minutes = int(hour) * 60 + int(minute or 0)
    if minutes > _DAY or int(minute or 0) >= 60:
        raise InvalidError(f"{hour}:{minute or '00'} is not a time from 00:00 to 24:00")
    return minutes


def _days(text: str) -> list[int]:
    days: list[int] = []
    for span in re.sub(r"\s*-\s*", "-", text).replace(",", " ").split():
        first, dash, last = span.partition("-")
        start, end = _day(first), _day(last if dash else first)
        days += [(start + step) % 7 for step in range((end - start) % 7 + 1)]
    return days or list(range(7))


def _day(name: str) -> int:
    for number, day in enumerate(_DAYS):
        if len(name) >= 3 and day.startswith(name):
            return number
    raise InvalidError(f"'{name[:16]}' is not a day: {_EXAMPLE}")
