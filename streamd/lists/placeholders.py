"""Frigate's `{FRIGATE_NAME}` and go2rtc's `${NAME:default}`, filled in."""

import re
from collections.abc import Mapping

from streamd.errors import InvalidError
from streamd.lists.document import Part

LONGEST_VALUE = 8192

_GO2RTC = r"\$\{(?P<name>\w+)(?::(?P<default>[^{}]*))?\}|\{(?P<frigate>FRIGATE_\w+)\}"
_FRIGATE = rf"\$\{{\{{(?P<escaped>\w+)\}}\}}|(?P<brace>\{{\{{|\}}\}})|{_GO2RTC}"
"""Frigate reads `{{` as `{`, so `${{NAME}}` reaches its go2rtc as `${NAME}`."""


class Placeholders:
    def __init__(self, given: Mapping[str, str], sections: list[Part], is_frigate: bool) -> None:
        """A value that is `given` wins over those in the config's `sections`."""
        self._given = given
        self._own = {name.text: value for each in sections for name, value in each.items()}
        self._pattern = re.compile(_FRIGATE if is_frigate else _GO2RTC)

    def fill(self, text: str) -> str:
        filled, end = "", 0
        for found in self._pattern.finditer(text[:LONGEST_VALUE]):
            filled += text[end : found.start()] + self._value_of(found.groupdict())
            end = found.end()
            if len(filled) > LONGEST_VALUE:
                break
        if len(filled) + len(text) - end > LONGEST_VALUE:
            raise InvalidError(f"a value is longer than {LONGEST_VALUE} characters")
        return filled + text[end:]

    def _value_of(self, found: dict[str, str]) -> str:
        if brace := found.get("brace"):
            return brace[0]
        name = found["name"] or found["frigate"] or found["escaped"]
        if name in self._given:
            return self._given[name]
        if name in self._own:
            return self._own[name].text
        if found["default"] is None:
            raise InvalidError(f"it needs the variable {name[:64]}: give its value")
        return found["default"]
