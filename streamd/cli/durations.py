"""Lengths of time on the command line."""

import re
from typing import Any

import typer

_UNITS = {"d": 86_400, "h": 3_600, "m": 60, "s": 1}
_UNIT = r"d(?:ays?)?|h(?:(?:ou)?rs?)?|m(?:in(?:ute)?s?)?|s(?:ec(?:ond)?s?)?"
_PART = rf"([0-9]*\.[0-9]+|[0-9]+) *({_UNIT}|$) *"


def duration_option(name: str, purpose: str) -> Any:
    return typer.Option(name, metavar="TIME", parser=seconds_of, help=f"{purpose}: 30, 10m, 2h.")


def seconds_of(text: str | float) -> float:
    if not re.fullmatch(f"(?:{_PART})+", text := str(text).strip().lower()):
        raise typer.BadParameter("give seconds, or a time like 90s, 10m, 1h30m or 2d")
    return sum(float(number) * _UNITS[unit[:1] or "s"] for number, unit in re.findall(_PART, text))


def show_duration(seconds: float) -> str:
    unit = next((unit for unit, size in _UNITS.items() if seconds % size == 0), "s")
    return f"{seconds / _UNITS[unit]:g} {'min' if unit == 'm' else unit}" if seconds else ""
