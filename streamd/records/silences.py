"""A time for which some alerts are kept, but not delivered."""

from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import Self

from pydantic import AwareDatetime, Field, model_validator

from streamd.core.scope import Scope
from streamd.errors import InvalidError
from streamd.records.base import Names
from streamd.records.rules import Scoped

MOST_SILENCES = 1_000
LONGEST_SILENCE = timedelta(days=366)


class _Terms(Scoped):
    rules: Names = []
    comment: str = Field("", max_length=500)


class NewSilence(_Terms):
    """It covers these rules on these streams and tags. An empty list stands for all."""

    ends_at: AwareDatetime | None = None
    for_seconds: float | None = Field(None, gt=0, le=LONGEST_SILENCE.total_seconds())

    @property
    def end(self) -> datetime:
        return self.ends_at or datetime.now(UTC) + timedelta(seconds=self.for_seconds or 0)

    @model_validator(mode="after")
    def _check_end(self) -> Self:
        if (self.ends_at is None) == (self.for_seconds is None):
            raise InvalidError("say when it ends, by one of 'ends_at' and 'for_seconds'")
        if self.ends_at and not timedelta() < self.ends_at - datetime.now(UTC) <= LONGEST_SILENCE:
            raise InvalidError(f"'ends_at' must lie in the next {LONGEST_SILENCE.days} days")
        return self


class Silence(_Terms):
    id: str
    ends_at: datetime

    def is_in_force(self) -> bool:
        return self.ends_at > datetime.now(UTC)

    def covers(self, rule: str | None, stream: str, tags: frozenset[str]) -> bool:
        return (not self.rules or rule in self.rules) and self._scope.covers(stream, tags)

    @cached_property
    def _scope(self) -> Scope:
        return self.scope
