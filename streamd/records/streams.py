"""A stream as it is registered, and how it is doing."""

from typing import Annotated, Literal, Self

from pydantic import (
    Field,
    PlainSerializer,
    PlainValidator,
    SecretStr,
    SerializationInfo,
    WithJsonSchema,
    model_validator,
)

from streamd.errors import InvalidError
from streamd.records.base import REVEAL, Name, Origin, Record, Tags
from streamd.urls import SourceUrl


def _parse_url(value: object) -> SourceUrl:
    if isinstance(value, SourceUrl):
        return value
    if not isinstance(value, str):
        raise InvalidError("the URL must be text")
    return SourceUrl.parse(value)


def _write_url(url: SourceUrl, info: SerializationInfo) -> str:
    return url.reveal() if info.context == REVEAL else str(url)


Url = Annotated[
    SourceUrl,
    PlainValidator(_parse_url),
    PlainSerializer(_write_url),
    WithJsonSchema({"type": "string"}),
]
State = Literal["waiting", "connecting", "live", "down", "paused"]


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
    frozen: bool = False
    """Frames keep coming, but they are all the same picture."""
