import csv
import io
import sys
from dataclasses import replace
from html.parser import HTMLParser
from zoneinfo import ZoneInfo

import pytest

from streamd.errors import InvalidError, NotFoundError, UnavailableError
from streamd.reports import files, recorded
from streamd.reports.digests import Wanted
from tests.history.past import START, looks
from tests.reports.conftest import NOON

UTC = ZoneInfo("UTC")


def digest(house, limit=100, since=0, until=7195, **wanted):
    asked = Wanted((NOON + since, NOON + until), **{"zone": UTC} | wanted)
    return house.office.call(house.digests.make, asked, limit)


def listed(found):
    return [(each.kind, each.stream, each.what) for each in found.entries]


def test_a_digest_counts_all_and_lets_no_busy_stream_crowd_out_a_quiet_one(house):
    usual, odd, *rest = looks("cellar", ("hall", 2), ("night", 7198), start=int(NOON - START))
    odd = replace(odd, encoding=replace(odd.encoding, novelty=0.99))
    house.past.see([usual, odd, *rest])
    found = digest(house, limit=2)
    assert found.summary == "1 alert, 1 outage, 1 unusual moment, 21 visits"
    assert found.streams["porch"] == {"alert": 1, "outage": 1, "unusual": 0, "visit": 1}
    assert [hour.counts["visit"] for hour in found.hours] == [11, 10]
    assert sorted(listed(found)) == [
        ("alert", "porch", "cats"),
        ("outage", "porch", "down or not watched"),
        ("unusual", "cellar", "something unusual"),
        ("visit", "porch", "a person"),
        ("visit", "street", "a vehicle"),
    ]
    (outage,) = (each for each in found.entries if each.kind == "outage")
    assert outage.started_at.timestamp() - NOON == pytest.approx(1200, abs=3)
    last = house.past.view.by_id([int(outage.scene, 16)]).row(0)
    assert (last.stream, last.ended) == ("porch", outage.started_at.timestamp())
    assert digest(house, since=1500, until=1600).entries[0].scene == outage.scene


def test_a_digest_says_what_it_cannot_know(house, monkeypatch):
    house.play("new", ("hall", 200), start=7000)
    house.office.stream("private", history=False)
    house.office.stream("never-seen")
    house.office.stream("spare", paused=True)
    found = digest(house, since=-7200)
    outages = {each.stream for each in found.entries if each.kind == "outage"}
    assert outages == {"porch", "never-seen"}, "the time before a stream was added is none"
    assert [hour.recorded for hour in found.hours] == [False, False, True, True]
    assert found.notes == [
        "No history is kept of private: only alerts are known.",
        "History goes back only to Fri 1 Mar 12:00.",
    ]
    monkeypatch.setattr(recorded, "MOST_SCENES", 10)
    monkeypatch.setattr(type(house.past.view), "count_archived", lambda *_: 100)
    assert "too many scenes" in digest(house).notes[1]

    async def broken(_):
        raise UnavailableError("history cannot be used")

    house.history.read = broken
    found = digest(house)
    assert (found.counts, found.notes) == (
        {"alert": 1},
        ["It has only the alerts, since history cannot be used."],
    )


def test_a_digest_is_narrowed_to_a_search_a_rule_or_a_sentence_s_stream(house):
    house.alert("street", 4000, rule="removed")
    assert digest(house, sentence="a vehicle").counts == {"outage": 1, "visit": 20}
    assert list(digest(house, sentence="what happened on the porch").streams) == ["porch"]
    assert listed(digest(house, rule="removed")) == [("alert", "street", "removed")]
    for_ever = house.office.call(house.digests.make, Wanted(rule="cats"), 5)
    assert (for_ever.since.timestamp(), for_ever.counts["alert"]) == (NOON, 1)
    in_india = digest(house, sentence="a vehicle", zone=ZoneInfo("Asia/Kolkata"))
    assert [hour.counts["visit"] for hour in in_india.hours] == [5, 10, 5]
    with pytest.raises(NotFoundError, match="no rule named 'typo'"):
        digest(house, rule="typo")
    with pytest.raises(InvalidError, match="not both"):
        digest(house, rule="cats", sentence="a person")


def test_users_text_stays_text_in_the_page_and_in_a_spreadsheet(house):
    markup, formula = '"><img src=x onerror=alert(1)>', '=HYPERLINK("x");@SUM(1)'
    house.alert(markup, 700, rule=markup, query="</style><script>alert(1)</script>")
    house.alert("+1", 800, rule=formula)
    found = digest(house, limit=sys.maxsize)

    tags, texts, parser = [], [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.handle_data = texts.append
    parser.feed(files.as_html(found, house.office.call(house.pictures.of, found.entries), UTC))
    assert markup in texts
    assert not {"script", "link", "a"} & {tag for tag, _ in tags}
    sources = [each["src"] for _, each in tags if "src" in each]
    assert len(sources) == 22
    assert all(each.startswith("data:image/jpeg;base64,/9j/") for each in sources)

    text = files.entries_as_csv(found, ZoneInfo("America/Sao_Paulo"))
    rows = list(csv.DictReader(io.StringIO(text)))
    assert len(rows) == sum(found.counts.values()) == 25
    assert (rows[0]["hour"], rows[0]["time_zone"]) == ("2024-03-01 09:00", "UTC-03")
    for separator in ",;":
        cells = (cell for row in csv.reader(io.StringIO(text), delimiter=separator) for cell in row)
        assert not [cell for cell in cells if cell.startswith(tuple("=+-@"))]
    assert files.hours_as_csv(found, UTC).splitlines() == [
        "hour,alerts,outages,unusual moments,visits,recorded",
        "2024-03-01 12:00,3,1,0,11,yes",
        "2024-03-01 13:00,0,0,0,10,yes",
    ]
