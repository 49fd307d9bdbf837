"""A query's formula as it is stored: JSON, with a key for each field."""

from typing import Annotated, Any

from pydantic import PlainSerializer, PlainValidator, TypeAdapter

from streamd.core.formula import And, Formula, More, Not, Or, Seen, Then, Things
from streamd.errors import InvalidError

_THINGS = TypeAdapter(Things)


def to_json(formula: Formula) -> dict[str, Any]:
    match formula:
        case Seen(term, zone, subject, lacks):
            rest = {"zone": zone, "subject": subject and to_json(subject), "lacks": list(lacks)}
            return {"seen": term} | {key: value for key, value in rest.items() if value}
        case Not(part):
            return {"not": to_json(part)}
        case And(parts) | Or(parts):
            return {"and" if isinstance(formula, And) else "or": list(map(to_json, parts))}
        case Then(first, second, seconds):
            return {"first": to_json(first), "then": to_json(second), "seconds": seconds}
        case More(part, less, stream, seconds):
            return {"more": to_json(part), "less": less, "stream": stream, "seconds": seconds}
        case Things(part):
            rest = {name: each for name, each in vars(formula).items() if name != "part"}
            return {"things": to_json(part)} | rest


def from_json(stored: object) -> Formula:
    match stored:
        case {"not": part}:
            return Not(from_json(part))
        case {"and": [_, *_] as parts}:
            return And(tuple(map(from_json, parts)))
        case {"or": [_, *_] as parts}:
            return Or(tuple(map(from_json, parts)))
        case {"first": first, "then": second, "seconds": int() | float() as seconds}:
            return Then(from_json(first), from_json(second), seconds)
        case {"more": part, "less": bool(less), "stream": stream, "seconds": int() | float() as s}:
            return More(_leaf(part), less, stream and str(stream), s)
        case {"things": part, **rest}:
            return _THINGS.validate_python({**rest, "part": _leaf(part)})
    return _leaf(stored)


def _leaf(stored: object) -> Seen:
    match stored:
        case {"seen": str(term), **rest} if isinstance(lacks := rest.get("lacks", []), list):
            zone = str(rest["zone"]) if "zone" in rest else None
            subject = _leaf(rest.get("subject")) if lacks or "subject" in rest else None
            return Seen(term, zone, subject, tuple(map(str, lacks)))
    raise InvalidError("this is not the reading of a query")


Reading = Annotated[
    Formula,
    PlainValidator(lambda given: given if isinstance(given, Formula) else from_json(given)),
    PlainSerializer(to_json, dict[str, Any]),
]
