"""A formula in words, for people to read."""

from streamd.core.formula import And, Formula, More, Not, Or, Seen, Then


def in_words(formula: Formula) -> str:
    match formula:
        case Seen(term, zone, _, lacks):
            words = term.strip('"“”')
            return f'"{words}"' + (f" @{zone}" if zone else "") + (" as one thing" if lacks else "")
        case Not(part):
            return f"NOT {_grouped(part)}"
        case And(parts) | Or(parts):
            return (" AND " if isinstance(formula, And) else " OR ").join(map(_grouped, parts))
        case Then(first, second, seconds):
            return f"{_grouped(first)} THEN {_grouped(second)} WITHIN {seconds:g} s"
        case More(part, less, stream, seconds):
            other = stream or f"{seconds:g} s ago"
            return f"{'less' if less else 'more'} {in_words(part)} than {other}"


def _grouped(formula: Formula) -> str:
    return in_words(formula) if isinstance(formula, Seen | Not) else f"({in_words(formula)})"
