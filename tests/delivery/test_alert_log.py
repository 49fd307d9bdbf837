"""The list's indexes, and trimming."""

from itertools import product

from streamd.store import alert_log, keys
from streamd.store.alert_index import build_indexes


def test_every_filter_pages_as_a_scan_would_and_indexes_can_be_built_anew(office):
    alerts = [each for rule in "rsr" for each in office.fire(*"abab", rule=rule)]
    stored = {alert.id: alert for alert in (*alerts, *office.resolve(*alerts[::3]))}

    def check():
        for rule, stream, state in product(
            (None, "r", "x"), (None, "a"), (None, "firing", "resolved")
        ):
            wanted = [
                alert
                for _, alert in sorted(stored.items(), reverse=True)
                if rule in (None, alert.rule)
                and stream in (None, alert.stream)
                and state in (None, alert.state)
            ]
            found, before = [], None
            while page := office.call(office.log.page, 3, before, rule, stream, state):
                found, before = found + page, page[-1].id
            assert found == wanted

    check()
    office.redis.delete(*office.redis.keys(f"{keys.ALERTS}:by:*"))
    assert office.call(office.log.page, 3) == []
    build_indexes(office.redis)
    build_indexes(office.redis)
    check()


def test_trimming_spares_the_starred_and_the_open(office, monkeypatch):
    monkeypatch.setattr(keys, "MOST_ALERTS", 10)
    starred, still_open, old = office.fire("starred", "open", "old")
    office.redis.zadd(keys.STARRED, {starred.id: 0})
    office.redis.hset(keys.ACKNOWLEDGED, old.id, "")
    office.resolve(starred, old)
    newer = office.resolve(*office.fire(*["new"] * (alert_log._TRIMMED_AT_ONCE + 10)))
    kept = {alert.id for alert in office.call(office.log.page, 1000)}
    assert kept == {starred.id, still_open.id, *sorted(alert.id for alert in newer)[-10:]}
    assert office.redis.hlen(keys.ALERTS) == len(kept)
    assert not office.redis.exists(keys.ACKNOWLEDGED)
    assert office.redis.keys(f"{keys.ALERTS}:by:*/old") == []
