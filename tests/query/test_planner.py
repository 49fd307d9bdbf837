from contextlib import suppress
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamd.core.example_views import ExampleViews
from streamd.core.formula import And, Not, Seen
from streamd.errors import ConflictError, InvalidError
from streamd.query.planner import Analogy, Likeness, Mix, Novelty, Planner, Taught, Words
from streamd.query.teaching_data import TeachingData
from streamd.query.terms import check_name, ingredients
from streamd.records.concepts import Description
from streamd.records.teaching import Answer, Example, Export
from streamd.registry import dependents
from tests.support.toys import seen

NOW = datetime(2026, 1, 1, tzinfo=UTC)
BARE = "a person AND NOT a helmet"


def answer(answer_id, rule, query):
    return Answer(id=answer_id, added_at=NOW, rule=rule, query=query, verdict="right", shows=True)


LESSONS = TeachingData(
    [
        Description(name="Zebra", description="striped"),
        Description(name="dusk", description="like:a1 - day + night"),
    ],
    {"stripes": "a zebra", "No helmet": BARE, "door": "taught:stripes @door", "van": "like:b2"},
    {name: Example(id=name, added_at=NOW) for name in ("a1", "b2", "c3", "unseen")},
    [answer("x", "stripes", "a zebra"), answer("y", "No helmet", BARE), answer("z", "van", "old")],
    {name: ExampleViews(seen("a", 0, 0.5).encoding) for name in ("a1", "b2", "c3", "x", "y", "z")},
)
PLANNER = Planner(LESSONS, ["lobby"])


@pytest.mark.parametrize(
    ("description", "expected"),
    [
        ("striped, four legs; horse-like", [(1, "striped"), (1, "four legs"), (1, "horse-like")]),
        ("2*striped,\r\n grey * .5,", [(2, "striped"), (0.5, "grey")]),
        ("a horse, no rider or saddle", [(1, "a horse"), (-1, "rider"), (-1, "saddle")]),
        ("a man without a hat", [(1, "man"), (-1, "a hat")]),
        ('like:a1, minus "day", plus "night"', [(1, "like:a1"), (-1, '"day"'), (1, '"night"')]),
        ("king -man + 2*woman", [(1, "king"), (-1, "man"), (2, "woman")]),
        ('"black, white - grey", a 4x4', [(1, '"black, white - grey"'), (1, "a 4x4")]),
    ],
)
def test_a_description_is_read_as_people_write_it(description, expected):
    assert [(each.weight, each.term) for each in ingredients(description)] == expected


@pytest.mark.parametrize(
    ("description", "cause"),
    [
        ("no horns", "needs something that is there"),
        ("a horse -", "nothing after it"),
        ("0*striped", "weight"),
        ("a cat OR a dog", "cannot be part"),
        ("taught:stripes", "cannot be part"),
        (",".join("abcdefghijklmnopq"), "limit is 16"),
    ],
)
def test_a_description_in_doubt_is_refused(description, cause):
    with pytest.raises(InvalidError, match=cause):
        ingredients(description)


@pytest.mark.parametrize("name", ["no helmet", "cats AND dogs", "like:a1", '"x"', "car @door", "?"])
def test_a_name_that_no_query_could_use_is_refused(name):
    with pytest.raises(InvalidError, match="would not read"):
        check_name(name)


@pytest.mark.parametrize(
    ("term", "expected"),
    [
        ("Is there a zebra?", Words("striped")),
        ('"zebra"', Words('"zebra"')),
        ("something like: a dog", Words("something like: a dog")),
        ("anything unusual", Novelty()),
        ("LIKE:B2, and like:a1.", Likeness(("a1", "b2"))),
        ("like:a1 at night", Mix(((1, Likeness(("a1",))), (1, Words("at night"))))),
        ("dusk", Mix(((1, Likeness(("a1",))), (-1, Words("day")), (1, Words("night"))))),
    ],
)
def test_what_a_term_means(term, expected):
    assert PLANNER.plan(term).recipes == {term: expected}


def test_arithmetic_needs_no_name_where_it_has_an_example():
    (recipe,) = PLANNER.plan("like:a1 - day + night").recipes.values()
    assert recipe == PLANNER.plan("dusk").recipes["dusk"]


def test_only_a_sum_of_phrases_is_an_analogy():
    assert isinstance(PLANNER.describe("a king - a man + a woman"), Analogy)
    assert isinstance(PLANNER.describe("striped, four legs, no horns"), Mix)
    assert isinstance(PLANNER.describe("a car - red"), Mix)


def test_answers_count_for_their_own_rule_and_query_alone():
    assert isinstance(PLANNER.plan("a zebra", "stripes").recipes["a zebra"], Taught)
    assert PLANNER.plan("a zebra", "another") == PLANNER.plan("a zebra")
    assert PLANNER.plan("like:b2", "van") == PLANNER.plan("like:b2")


def test_a_taught_rule_keeps_its_parts_and_zones_inside_another_query():
    person, helmet = (f'{each} (taught:"no helmet")' for each in ("a person", "a helmet"))
    plan = PLANNER.plan('taught:"no helmet" @yard AND taught:door')
    bare = And((Seen(person, "yard"), Not(Seen(helmet, "yard"))))
    assert plan.formula == And((bare, Seen("taught:door", "door")))
    assert plan.recipes[helmet] == PLANNER.plan(BARE, "No helmet").recipes["a helmet"]


@pytest.mark.parametrize(
    ("text", "rule", "cause"),
    [
        ("like:ff", None, "no example 'ff'"),
        ("taught:gate", None, "no rule named 'gate'"),
        ("taught:door", "stripes", "made of itself"),
    ],
)
def test_a_term_that_names_nothing_usable_is_refused(text, rule, cause):
    with pytest.raises(InvalidError, match=cause):
        PLANNER.plan(text, rule)


def test_what_is_used_cannot_be_removed():
    zebra, dusk = LESSONS.descriptions
    for check, used, user, unused in [
        (dependents.check_concept_unused, zebra, "rule 'stripes'", dusk),
        (dependents.check_example_unused, "a1", "concept 'dusk'", "c3"),
        (dependents.check_example_unused, "b2", "rule 'van'", "b"),
        (dependents.check_rule_unused, "stripes", "rule 'door'", "door"),
    ]:
        check(LESSONS, unused)
        with pytest.raises(ConflictError, match=user):
            check(LESSONS, used)


def test_an_export_plans_as_its_daemon_does():
    saved = TeachingData.of(Export.model_validate_json(LESSONS.export("model").model_dump_json()))
    text = "taught:door OR dusk"
    assert Planner(saved, []).plan(text) == PLANNER.plan(text)


PIECES = [
    "like:",
    "a1",
    "taught:",
    "door",
    "zebra",
    " ",
    '"',
    " - ",
    "+",
    ",",
    "2*",
    "no ",
    " AND ",
]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=2), max_size=9).map("".join))
def test_any_text_is_planned_or_refused(text):
    with suppress(InvalidError):
        assert PLANNER.plan(text).recipes
    with suppress(InvalidError):
        assert PLANNER.describe(text)
