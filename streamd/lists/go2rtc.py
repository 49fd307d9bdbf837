"""go2rtc's streams, each traced to the camera that it reads."""

import re
from collections.abc import Mapping
from urllib.parse import parse_qsl, quote, unquote

from streamd.errors import InvalidError
from streamd.lists.document import Part
from streamd.lists.entries import Fields
from streamd.urls import NETWORK_SCHEMES

_LONGEST_CHAIN = 4
_MOST_SOURCES = 8
_UNVERIFIED = {"rtspx": "rtsps", "rtmpx": "rtmps", "httpx": "https"}
_VARIABLE = re.compile(r"\$\{(\w+)(?::([^{}]*))?\}|\{(FRIGATE_\w+)\}")
_OWN_RESTREAM = re.compile(r"rtsp://(?:.*@)?(?:127\.0\.0\.1|localhost|\[::1\]):(\d+)/([^?#]+)")
_DEVICE = re.compile(r"(?:v4l2:)?device\?(?:.*&)?video=(?:/dev/video)?(\d+)")


class Go2rtc:
    def __init__(
        self, config: Part, variables: Mapping[str, str | Part], restream: str | None
    ) -> None:
        """With `restream`, a host, streams are read from the go2rtc there and not from cameras."""
        self._config, self._streams, self._restream = config, config["streams"], restream
        self._variables = {**as_variables(config["env"]), **variables}
        self._port = config["rtsp"]["listen"].text.rpartition(":")[2] or "8554"

    def stream(self, name: str, chain: tuple[str, ...] = ()) -> Fields:
        """The first of its sources that streamd can open."""
        if self._restream:
            return self._restreamed(name)
        if name in chain or len(chain) > _LONGEST_CHAIN:
            raise InvalidError("its source leads back to itself")
        faults = []
        for source in self._streams[name].each[:_MOST_SOURCES]:
            try:
                if fields := self._source(source.text or source["url"].text, (*chain, name)):
                    return fields
            except _NotForUsError as fault:
                faults.append(fault)
        raise faults[0] if faults else _NotForUsError("it names no source of video")

    def address(self, text: str, chain: tuple[str, ...] = ()) -> Fields:
        """go2rtc's loopback is not ours, so its own restream is traced to the source."""
        url = _VARIABLE.sub(self._value_of, text)
        if (own := _OWN_RESTREAM.match(url)) and own[1] == self._port:
            name = unquote(own[2])
            if self._restream or self._streams[name].node:
                return self.stream(name, chain)
        scheme, _, rest = url.partition(":")
        if secure := _UNVERIFIED.get(scheme.lower()):
            return {"url": f"{secure}:{rest}", "verify_tls": False}
        return {"url": url}

    def _source(self, text: str, chain: tuple[str, ...]) -> Fields | None:
        login, at, rest = text.rpartition("@")  # A password may hold '#'.
        rest, _, tail = rest.partition("#")
        text, options = login + at + rest, dict(parse_qsl(tail, separator="#"))
        is_sound = "audio" in options and "video" not in options and text.startswith("ffmpeg:")
        if is_sound or not text or "video" not in options.get("media", "video"):
            return None
        text = text.removeprefix("ffmpeg:")
        if device := _DEVICE.match(text):
            fields: Fields = {"url": f"/dev/video{device[1]}"}
        elif self._streams[text].node:
            fields = self.stream(text, chain)
        else:
            kind = re.match(r"(\w{1,16}):", text)
            if kind and kind[1].lower() not in (*NETWORK_SCHEMES, *_UNVERIFIED):
                raise _NotForUsError(f"only go2rtc can read a source of the kind '{kind[1]}'")
            fields = self.address(text, chain)
        return fields | ({"rotate": options["rotate"]} if "rotate" in options else {})

    def _restreamed(self, name: str) -> Fields:
        assert self._restream
        has_port = re.search(r":\d+$", self._restream)
        host = self._restream if has_port else f"{self._restream}:{self._port}"
        username, password = (
            quote(_VARIABLE.sub(self._value_of, self._config["rtsp"][key].text), safe="")
            for key in ("username", "password")
        )
        login = f"{username}:{password}@" if username else ""
        return {"url": f"rtsp://{login}{host}/{quote(name)}"}

    def _value_of(self, found: re.Match[str]) -> str:
        name = found[1] or found[3]
        if (value := self._variables.get(name, found[2])) is None:
            raise InvalidError(f"it needs the variable {name[:64]}: give its value")
        return value.text if isinstance(value, Part) else value


def as_variables(section: Part) -> dict[str, Part]:
    return {name.text: value for name, value in section.items()}


class _NotForUsError(InvalidError):
    def __str__(self) -> str:
        return f"{self.args[0]}: give go2rtc's host as `restream`, to read it from there"
