"""Named tokens."""

from datetime import datetime
from typing import Literal

from streamd.records.base import Name, Record

MOST_TOKENS = 1_000

RoleName = Literal["view", "rules", "admin"]
"""Each may do all that those before it may."""


class NewToken(Record):
    name: Name
    role: RoleName = "view"


class Token(NewToken):
    created_at: datetime
