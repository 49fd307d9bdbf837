"""When to raise an alert."""

from pydantic import (
    Field,
)

from streamd.core.alerting import Sensitivity
from streamd.core.scope import Scope
from streamd.records.base import Name, Names, Origin, Record, Tags

MOST_RULES = 1_000
LONGEST_LASTING = 86_400


class Scoped(Record):
    streams: Names = []
    tags: Tags = []

    @property
    def scope(self) -> Scope:
        return Scope(frozenset(self.streams), frozenset(self.tags))


class Condition(Scoped):
    """When to raise an alert."""

    query: str
    sensitivity: Sensitivity = "normal"
    for_seconds: float = Field(0.0, ge=0, le=LONGEST_LASTING)


class NewRule(Condition):
    name: Name
    paused: bool = False


class Rule(NewRule):
    origin: Origin = "api"
