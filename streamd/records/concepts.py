"""Concepts that users add."""

from typing import Annotated

from pydantic import StringConstraints

from streamd.records.base import Name, Origin, Record

MOST_CONCEPTS = 5_000
MOST_DESCRIPTIONS = 1_000

Wording = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=1_000)]


class NewDescription(Record):
    """What a concept's name stands for in a query."""

    name: Name
    description: Wording


class Description(NewDescription):
    origin: Origin = "api"
