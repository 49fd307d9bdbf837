"""Rules and descriptions stay readable: nothing that one uses is removed, and no bad one added."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress

from streamd.core.formula import leaves
from streamd.errors import ConflictError, InvalidError
from streamd.query.grammar import parse
from streamd.query.planner import Planner, UnknownError
from streamd.query.teaching_data import TeachingData
from streamd.query.terms import check_name, examples_in, taught_rule
from streamd.records.concepts import Description, NewDescription

_MOST_NAMED = 5


def check_concept_unused(teaching: TeachingData, concept: Description) -> None:
    users = _rules_with(teaching, lambda term: teaching.described(term) == concept)
    _refuse(f"the concept '{concept.name}'", users)


def check_example_unused(teaching: TeachingData, example: str) -> None:
    def names_it(text: str) -> bool:
        return example in examples_in(text.lower())

    concepts = [each.name for each in teaching.descriptions if names_it(each.description)]
    users = [*_rules_with(teaching, names_it), *(f"the concept '{name}'" for name in concepts)]
    _refuse(f"the example {example}", users)


def check_rule_unused(teaching: TeachingData, rule: str) -> None:
    users = _rules_with(teaching, lambda term: teaching.rule_named(taught_rule(term) or "") == rule)
    _refuse(f"the rule '{rule}'", (each for each in users if each != f"the rule '{rule}'"))


def check_configured(configured: Sequence[NewDescription]) -> None:
    for each in configured:
        try:
            check_name(each.name)
            with suppress(UnknownError):
                Planner(TeachingData(), ()).describe(each.description)
        except InvalidError as error:
            raise InvalidError(f"the config's description of '{each.name}': {error}") from None


def _rules_with(teaching: TeachingData, is_it: Callable[[str], bool]) -> list[str]:
    found = []
    for name, query in teaching.rules.items():
        with suppress(InvalidError):
            reading = teaching.readings.get(name) or parse(query)
            if any(is_it(phrase) for leaf in leaves(reading) for phrase in leaf.phrases):
                found.append(f"the rule '{name}'")
    return found


def _refuse(thing: str, users: Iterable[str]) -> None:
    if named := list(users):
        more = f" and {len(named) - _MOST_NAMED} more" if named[_MOST_NAMED:] else ""
        raise ConflictError(
            f"{thing} is used by {', '.join(named[:_MOST_NAMED])}{more}: change or remove "
            f"{'those' if named[1:] else 'that'} first"
        )
