from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from streamd.delivery import message_text
from streamd.records.alerts import Alert
from streamd.records.deliveries import Message, Notice

START = datetime(2026, 1, 3, 2, 12, 45, tzinfo=UTC)
ENDED = {"state": "resolved", "ended_at": START + timedelta(seconds=3677)}
DOWN = {"kind": "down", "query": "", "reason": "the password is wrong"}


def body(count=1, links=None, most_bytes=1000, **fields):
    known = {"id": "a", "rule": "cats", "query": "a cat", "stream": "gate", "state": "firing"}
    notice = Notice(event_id="", alert=Alert(**known | fields, score=1, started_at=START))
    message = Message(id="a", notices=[notice] * count)
    return message_text.body(message, links or {}, ZoneInfo("Europe/Berlin"), most_bytes)


@pytest.mark.parametrize(
    ("fields", "text"),
    [
        ({}, '"a cat" on gate since 03:12:45 CET, Sat 3 Jan'),
        (ENDED, '"a cat" on gate for 1 h 1 min, until 04:14:02 CET, Sat 3 Jan'),
        (DOWN, "gate is down since 03:12:45 CET, Sat 3 Jan: the password is wrong"),
        (DOWN | ENDED, "gate was down for 1 h 1 min, until 04:14:02 CET, Sat 3 Jan"),
    ],
)
def test_an_alert_is_one_sentence(fields, text):
    assert body(**fields) == text


def test_a_group_lists_as_many_as_its_service_takes_and_keeps_its_links():
    text = body(100, {"clip": "https://a.test/clip"}, most_bytes=200)
    assert text.splitlines()[3:] == ["and 97 more", "Clip: https://a.test/clip"]
