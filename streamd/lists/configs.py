"""The cameras of a Frigate config, or the streams of a go2rtc one."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import partial

from streamd.errors import InvalidError
from streamd.lists.document import Part
from streamd.lists.entries import Entry, Fields, Listing, lines_of
from streamd.lists.go2rtc import Go2rtc, as_variables

_MOST_INPUTS = 8
_SECTION = re.compile(r"""(?im)(^|[{,])[ \t]{0,16}["']?(cameras|streams|go2rtc|mqtt)["']? ?:""")
_BARE_URL = re.compile(r"(?m)^\w+://")


def is_config(text: str) -> bool:
    text = "\n".join(lines_of(text))
    return bool(_SECTION.search(text)) and not _BARE_URL.search(text)


def read(text: str, variables: Mapping[str, str], restream: str | None) -> Listing:
    config = Part.parse("\n".join(lines_of(text)))
    section = config["go2rtc"] if config["go2rtc"].node else config
    go2rtc = Go2rtc(section, {**as_variables(config["environment_vars"]), **variables}, restream)
    groups = defaultdict(list)
    for group, members in config["camera_groups"].items():
        for member in members["cameras"].each:
            groups[member.text].append(group.text)
    entries = [
        _entry(name, partial(_camera, camera, groups[name.text], go2rtc))
        for name, camera in config["cameras"].items()
    ] or [_entry(name, partial(go2rtc.stream, name.text)) for name, _ in section["streams"].items()]
    if not entries:
        raise InvalidError(
            "the config names no camera: Frigate's has `cameras`, go2rtc's `streams`"
        )
    cameras = (camera for _, camera in config["cameras"].items())
    has_shapes = any(each["zones"].node or each["motion"]["mask"].node for each in cameras)
    return Listing(entries, ["Frigate's zones and masks were not taken over"] if has_shapes else [])


def _entry(name: Part, fields: Callable[[], Fields]) -> Entry:
    try:
        return Entry(name.line, {"name": name.text} | fields())
    except InvalidError as error:
        return Entry(name.line, {"name": name.text}, str(error))


def _camera(camera: Part, tags: list[str], go2rtc: Go2rtc) -> Fields:
    """What Frigate records is what people watch, and what it detects on is what is scored."""
    inputs = [
        (each["path"].text, {role.text.lower() for role in each["roles"].each})
        for each in camera["ffmpeg"]["inputs"].each[:_MOST_INPUTS]
    ]
    inputs = [(path, roles) for path, roles in inputs if path and roles != {"audio"}]
    if not inputs:
        raise InvalidError("it has no `path` of video under `ffmpeg` and `inputs`")
    shown, _ = min(inputs, key=lambda each: ("record" not in each[1], "detect" in each[1]))
    scored = next((path for path, roles in inputs if "detect" in roles), shown)
    main, small = go2rtc.address(shown), go2rtc.address(scored)
    paused = camera["enabled"].text.lower() in ("false", "no", "off", "0")
    fields = main | {"tags": tags, "paused": paused}
    return fields if small["url"] == main["url"] else fields | {"substream": small["url"]}
