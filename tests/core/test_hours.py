from datetime import UTC, datetime, timedelta

import pytest
from pydantic import ValidationError

from streamd.records.rules import NewRule


def rule(hours, zone="Europe/Berlin"):
    return NewRule(name="night", query="a person", hours=hours, time_zone=zone)


def active_hours(rule, start, hours):
    """How long it is active, of so many hours from a UTC time."""
    start = datetime.fromisoformat(start).replace(tzinfo=UTC)
    moments = (start + timedelta(minutes=15 * step) for step in range(4 * hours))
    return sum(rule.terms.is_active_at(each.timestamp()) for each in moments) / 4


@pytest.mark.parametrize(
    ("local", "active"),
    [
        ("2030-01-04 21:59", False),  # A Friday.
        ("2030-01-04 22:00", True),
        ("2030-01-05 05:59", True),
        ("2030-01-05 06:00", False),
        ("2030-01-05 23:00", False),
        ("2030-01-07 03:00", False),
    ],
)
def test_a_night_belongs_to_the_day_on_which_it_starts(local, active):
    assert (
        rule("mon-fri 22:00-06:00").terms.is_active_at(
            datetime.fromisoformat(f"{local}+01").timestamp()
        )
        is active
    )


@pytest.mark.parametrize(
    ("noon", "hours"), [("2030-03-30", 7), ("2030-10-26", 9), ("2030-06-01", 8)]
)
def test_hours_follow_the_wall_clock_when_it_is_changed(noon, hours):
    assert active_hours(rule("22:00-06:00"), f"{noon} 12:00", 24) == hours


@pytest.mark.parametrize(
    ("text", "weekly"),
    [
        ("sat,sun", 48),
        ("Fri - Mon", 96),
        ("sun 23:30-0:30", 1),
        ("00:00-24:00", 168),
        ("Monday, Wed 9-17;\n sun 8.30\N{EN DASH}9;", 16.5),
        ("", 168),
    ],
)
def test_hours_are_read_as_people_write_them(text, weekly):
    assert active_hours(rule(text, "asia/kolkata"), "2030-01-01", 168) == weekly


@pytest.mark.parametrize(
    ("hours", "zone", "cause"),
    [
        ("9am-5pm", "UTC", "write hours like"),
        ("22:00", "UTC", "write hours like"),
        ("25:00-03:00", "UTC", "25:00 is not a time"),
        ("08:00-08:00", "UTC", "starts when it ends"),
        ("weekdays", "UTC", "'weekdays' is not a day"),
        ("22-6", None, "need a 'time_zone'"),
        ("22-6", "Europe", "no such time zone"),
        ("22-6", "../UTC", "no such time zone"),
    ],
)
def test_bad_hours_are_refused_with_their_cause(hours, zone, cause):
    with pytest.raises(ValidationError, match=cause):
        rule(hours, zone)
