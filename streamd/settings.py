"""Every setting: from an option, a STREAMD_* variable or the YAML config, in that order."""

import ipaddress
import os
import re
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

import platformdirs
import yaml
from pydantic import AfterValidator, Field, SecretStr, ValidationError, field_validator
from pydantic_settings import (
    BaseSettings,
    EnvSettingsSource,
    NoDecode,
    SettingsConfigDict,
    SettingsError,
)

from streamd.core.memory import Method
from streamd.errors import InvalidError
from streamd.model.weights import DEFAULT_MODEL
from streamd.records.base import Name
from streamd.records.concepts import NewDescription
from streamd.records.pipeline import Pipeline
from streamd.records.receivers import NewReceiver
from streamd.records.rules import NewRule
from streamd.records.streams import NewStream
from streamd.text import decode
from streamd.validation import describe

LARGEST_CONFIG = 8 * 2**20

Folder = Annotated[Path, AfterValidator(lambda path: path.expanduser().resolve())]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="STREAMD_",
        env_ignore_empty=True,
        extra="forbid",
        hide_input_in_errors=True,
        coerce_numbers_to_str=True,
    )

    listen: str = "127.0.0.1:8470"
    public_url: str | None = None
    allowed_hosts: Annotated[list[str], NoDecode] = []
    tls_cert: Path | None = None
    tls_key: Path | None = None
    token: SecretStr | None = Field(None, min_length=1)
    query_rate: float = Field(10, ge=0.1, le=10_000)
    data_dir: Folder = Field(default_factory=lambda: platformdirs.user_data_path("streamd"))
    media_dirs: Annotated[list[Folder] | None, NoDecode] = None
    evidence: SecretStr | None = None
    evidence_days: float = Field(30, gt=0, le=36_500)
    evidence_gb: float = Field(10, gt=0, le=10**6)
    history: bool = True
    history_url: SecretStr | None = None
    history_days: float = Field(30, gt=0, le=36_500)
    history_gb: float = Field(10, gt=0, le=10**6)
    link_days: float = Field(7, gt=0, le=366)
    redis: SecretStr | None = None
    workers: int | None = Field(None, ge=0, le=256)
    worker_tags: list[Name] = []
    only_tagged: bool = False
    device: str = Field("auto", pattern=r"^(auto|cpu|cuda(:\d+)?)$")
    model: str = DEFAULT_MODEL
    memory: Method = "welling"
    memory_m: float = Field(4, ge=1, le=120)
    memory_n: int = Field(10, ge=1, le=1000)
    memory_leak: float | None = Field(None, ge=0, lt=1)
    budget: float = Field(0.7, ge=0.05, le=2)
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    concepts: list[Name] = []
    descriptions: list[NewDescription] = []
    streams: list[NewStream] = []
    receivers: list[NewReceiver] = []
    rules: list[NewRule] = []

    _from_file: bool = False

    @field_validator("media_dirs", mode="before")
    @classmethod
    def _split_like_path(cls, value: Any) -> Any:
        if isinstance(value, str):
            return [folder for folder in value.split(os.pathsep) if folder]
        return value

    @field_validator("allowed_hosts", mode="before")
    @classmethod
    def _split_at_commas(cls, value: Any) -> Any:
        return re.findall(r"[^\s,\[\]\"']+", value) if isinstance(value, str) else value

    @field_validator("public_url")
    @classmethod
    def _check_public_url(cls, value: str | None) -> str | None:
        if value and not re.fullmatch(r"https?://[\w.:\[\]-]+(/[\w./~-]*)?", value, re.ASCII):
            raise InvalidError("give the dashboard's address, such as https://example.com/streamd")
        return value and value.rstrip("/")

    @field_validator("listen")
    @classmethod
    def _check_listen(cls, value: str) -> str:
        try:
            if urlsplit(f"//{value}").port is not None:
                return value
        except ValueError:
            pass
        raise InvalidError("give HOST:PORT, such as 127.0.0.1:8470")

    @property
    def address(self) -> tuple[str, int]:
        parts = urlsplit(f"//{self.listen}")
        return parts.hostname or "127.0.0.1", parts.port or 0

    @property
    def allowed_media(self) -> list[Path]:
        if self.media_dirs is not None:
            return self.media_dirs
        return [Path.home().resolve(), Path.cwd()] if _is_loopback(self.address[0]) else []

    @property
    def from_file(self) -> bool:
        return self._from_file

    @property
    def pipeline(self) -> Pipeline:
        return Pipeline(**self.model_dump(include=set(Pipeline.model_fields)))


def load_settings(config: Path | None = None, **options: Any) -> Settings:
    """An option that is None was not given."""
    if config is None and (named := os.environ.get("STREAMD_CONFIG")):
        config = Path(named)
    try:
        given = {name: value for name, value in options.items() if value is not None}
        values = (_read_config(config) if config else {}) | EnvSettingsSource(Settings)() | given
        settings = Settings(**values)
        settings._from_file = config is not None
        return settings
    except SettingsError as error:
        raise InvalidError(f"{error}: a list in a STREAMD_* variable is written as JSON") from None
    except ValidationError as error:
        keys = [*Settings.model_fields, *NewStream.model_fields, *NewRule.model_fields]
        keys += NewReceiver.model_fields
        where = f"bad settings (the config is {config})" if config else "bad settings"
        raise InvalidError(f"{where}: {describe(error.errors(), keys)}") from None


class _ConfigLoader(yaml.BaseLoader):
    """Reads every value as text, so that a password 0123 or a name `no` stays as typed."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        mapping: dict[Any, Any] = {}
        seen: set[str] = set()
        for key, value in node.value:
            name = str(key.value).lower().replace("-", "_")
            if name in seen:
                raise yaml.MarkedYAMLError(
                    problem=f"the key '{name}' is given twice", problem_mark=key.start_mark
                )
            seen.add(name)
            if name == "<<":
                mapping = self.construct_object(value, deep=True) | mapping
            elif value.value not in ("", "~", "null") or getattr(value, "style", None):
                mapping[name] = self.construct_object(value, deep=True)
        return mapping


def _read_config(path: Path) -> dict[str, Any]:
    try:
        if path.stat().st_size > LARGEST_CONFIG:
            raise InvalidError(f"the config {path} is larger than {LARGEST_CONFIG >> 20} MB")
        values = yaml.load(decode(path.read_bytes(), path), _ConfigLoader)
    except OSError as error:
        raise InvalidError(f"cannot read the config {path}: {error.strerror}") from None
    except yaml.MarkedYAMLError as error:
        # The parser's own text quotes the line, which may hold a password.
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InvalidError(f"{path}{line} is not valid YAML: {error.problem}") from None
    except yaml.YAMLError:
        raise InvalidError(f"the config {path} is not text: save it as UTF-8") from None
    except RecursionError:
        raise InvalidError(f"the config {path} is nested too deeply") from None
    if values and not isinstance(values, dict):
        raise InvalidError(
            f"the config {path} must be a mapping of settings, such as 'listen: ...'"
        )
    return values or {}


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
