"""What a rule raised."""

from datetime import datetime
from typing import Literal

from streamd.records.base import Record


class Alert(Record):
    id: str
    rule: str | None
    query: str
    stream: str
    state: Literal["firing", "resolved"]
    score: float
    started_at: datetime
    ended_at: datetime | None = None
