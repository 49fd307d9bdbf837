"""What is still there when a cool-down, inactive hours or a silence ends is not missed."""

from types import SimpleNamespace

import pytest

from streamd.alerts import quiet
from streamd.core.alerting import Detector
from streamd.records.rules import Rule
from tests.support.toys import seen


class Porch:
    def __init__(self, monkeypatch):
        self.time, self.silenced, self.active, self.alerts = 0, False, True, []
        clock = SimpleNamespace(monotonic=lambda: self.time, time=lambda: 1000 + self.time)
        monkeypatch.setattr(quiet, "time", clock)
        monkeypatch.setattr(Rule, "is_active_at", lambda *_: self.active)
        self.rule, self.detector = Rule(name="fire", query="fire"), Detector()
        self.alerter = quiet.RuleAlerter(
            self.rule, self.detector, self.alerts.append, lambda *_: self.silenced, lambda *_: None
        )

    def shows(self, evidence, seconds):
        """Gives (time, state, silenced) of each event. With no evidence, the stream is away."""
        found = []
        for _ in range(seconds):
            known = len(self.alerts)
            if evidence is None:
                self.detector.interrupt("porch")
            elif change := self.detector.observe(seen("porch", self.time, evidence), evidence):
                self.alerter.hear(change)
            self.alerter.review()
            found += [(self.time, each.state, each.silenced) for each in self.alerts[known:]]
            self.time += 1
        return found


@pytest.fixture
def porch(monkeypatch):
    return Porch(monkeypatch)


def test_a_cool_down_drops_what_comes_and_goes_and_delays_what_stays(porch):
    porch.rule.cooldown_seconds = 60
    assert porch.shows(1, 5) + porch.shows(0, 5) == [(0, "firing", False), (7, "resolved", False)]
    assert porch.shows(1, 5) + porch.shows(0, 5) == []
    assert porch.shows(1, 60) == [(60, "firing", False)]
    assert porch.alerts[-1].started_at.timestamp() == 1020


def test_a_fire_that_began_before_the_hours_is_raised_as_they_begin(porch):
    porch.active = False
    assert porch.shows(1, 60) == []
    porch.active = True
    assert porch.shows(1, 5) == [(60, "firing", False)]
    porch.active = False
    assert [state for _, state, _ in porch.shows(0, 30)] == ["resolved"]


@pytest.mark.parametrize(("last", "raised"), [((0, 3), 0), ((None, 30), 1), ((None, 3000), 0)])
def test_what_has_just_left_or_is_long_unseen_is_not_raised(porch, last, raised):
    porch.active = False
    porch.shows(1, 300)
    porch.shows(*last)
    porch.active = True
    assert len(porch.shows(last[0], 60)) == raised


def test_an_alert_that_outlasts_its_silence_fires_again_as_itself(porch):
    porch.silenced = True
    assert porch.shows(1, 5) == [(0, "firing", True)]
    porch.silenced = False
    assert porch.shows(1, 5) == [(5, "firing", False)]
    porch.silenced = True
    assert porch.shows(0, 5) == [(12, "resolved", False)]
    assert len({alert.id for alert in porch.alerts}) == 1
