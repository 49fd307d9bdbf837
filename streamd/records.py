"""What users register and what streamd tells them, as stored and as sent."""

from datetime import datetime
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainSerializer,
    PlainValidator,
    SecretStr,
    SerializationInfo,
    StringConstraints,
    WithJsonSchema,
    model_validator,
)

from streamd.core.alerting import Sensitivity
from streamd.core.memory import Method, Pooling, Welling, make_memory
from streamd.core.scope import Scope
from streamd.errors import InvalidError
from streamd.text import is_showable
from streamd.urls import SourceUrl

LONGEST_NAME = 64
MOST_TAGS = 32
MOST_STREAMS = 20_000
MOST_RULES = 1_000
MOST_CONCEPTS = 5_000
LONGEST_LASTING = 86_400

REVEAL = {"reveal": True}
"""The serialisation context in which a URL keeps its secrets."""


def _check_name(name: str) -> str:
    if not all(map(is_showable, name)) or "/" in name or name in (".", ".."):
        raise InvalidError("a name may not hold '/' or a control character, or be only dots")
    return name


def _parse_url(value: object) -> SourceUrl:
    if isinstance(value, SourceUrl):
        return value
    if not isinstance(value, str):
        raise InvalidError("the URL must be text")
    return SourceUrl.parse(value)


def _write_url(url: SourceUrl, info: SerializationInfo) -> str:
    return url.reveal() if info.context == REVEAL else str(url)


def _as_list(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


Name = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=LONGEST_NAME),
    AfterValidator(_check_name),
]
Tags = Annotated[list[Name], Field(max_length=MOST_TAGS), BeforeValidator(_as_list)]
Names = Annotated[list[Name], Field(max_length=MOST_STREAMS), BeforeValidator(_as_list)]
Url = Annotated[
    SourceUrl,
    PlainValidator(_parse_url),
    PlainSerializer(_write_url),
    WithJsonSchema({"type": "string"}),
]
Origin = Literal["api", "config"]
State = Literal["waiting", "connecting", "live", "down", "paused"]


class Record(BaseModel):
    model_config = ConfigDict(extra="forbid", hide_input_in_errors=True, coerce_numbers_to_str=True)


class Source(Record):
    url: Url
    username: str | None = Field(None, max_length=256, exclude=True)
    password: SecretStr | None = Field(None, max_length=256, exclude=True)

    @model_validator(mode="after")
    def _join_login(self) -> Self:
        password = self.password.get_secret_value() if self.password else None
        self.url = self.url.with_login(self.username, password)
        self.username = self.password = None
        return self


class NewStream(Source):
    name: Name | None = None
    tags: Tags = []
    paused: bool = False


class Stream(Record):
    name: Name
    url: Url
    tags: Tags = []
    paused: bool = False
    origin: Origin = "api"


class Cost(Record):
    """Averages over about the last minute."""

    decoded_per_second: float
    encoded_per_second: float
    cores: float


class Status(Record):
    state: State = "waiting"
    reason: str | None = None
    worker: str | None = None
    width: int | None = None
    height: int | None = None
    codec: str | None = None
    keyframe_interval: float | None = None
    cost: Cost | None = None
    advice: str | None = None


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


class Alert(Record):
    id: str
    rule: str | None
    query: str
    stream: str
    state: Literal["firing", "resolved"]
    score: float
    started_at: datetime
    ended_at: datetime | None = None


class Pipeline(Record):
    """The settings that every worker and server on one Redis must share."""

    model: str
    memory: Method
    memory_m: float
    memory_n: int
    memory_leak: float | None
    budget: float

    def query_memory(self) -> Welling | Pooling:
        """No leak unless one is set: it would tie the low scores, which still have to rank."""
        return make_memory(self.memory, self.memory_m, self.memory_leak or 0.0)

    def concept_memory(self, concepts: int) -> Welling | Pooling:
        leak = 1 / concepts if self.memory_leak is None else self.memory_leak
        return make_memory(self.memory, self.memory_m, leak)
