"""What a rule raised."""

import secrets
import time
from datetime import datetime
from typing import Literal

from streamd.records.base import Record
from streamd.records.rules import Kind

ID_PATTERN = r"^[0-9a-f]{1,32}$"

_TIME_DIGITS = 14


def new_id() -> str:
    """Ids sort by age."""
    return f"{time.time_ns() // 1000:0{_TIME_DIGITS}x}{secrets.token_hex(3)}"


def time_of(alert_id: str) -> float:
    return int(alert_id[:_TIME_DIGITS], 16) / 1e6


class Alert(Record):
    id: str
    rule: str | None
    query: str
    stream: str
    state: Literal["firing", "resolved"]
    score: float
    started_at: datetime
    ended_at: datetime | None = None
    kind: Kind = "seen"
    reason: str | None = None
    """Why the stream is down, or what is unusual."""
    silenced: bool = False
    """It is not delivered. If its silence ends first, it fires again with this unset."""

    @property
    def raised_at(self) -> float:
        """The Unix time at which it fired, which may be long after it started."""
        return time_of(self.id)
