"""Tell of a stored rule whose query would be read in another way today."""

from streamd.core.formula import Formula, substitute
from streamd.errors import InvalidError
from streamd.query.grammar import parse
from streamd.query.printing import in_words
from streamd.query.teaching_data import TeachingData
from streamd.records.rules import Rule


def reading_note(rule: Rule, teaching: TeachingData) -> str | None:
    def meant(formula: Formula) -> Formula:
        return substitute(formula, teaching.meant_by)

    if rule.reading is None:
        return None
    stored = meant(rule.reading)
    kept = f"This rule is read as when it was saved: {in_words(stored)}."
    try:
        now = meant(parse(rule.query))
    except InvalidError as error:
        return f"{kept} Its query would now be refused. {error}"
    if now == stored:
        return None
    return f"{kept} It would now be read as {in_words(now)}. Save its query again to take that up."
