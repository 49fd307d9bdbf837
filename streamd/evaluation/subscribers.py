"""What a replay feeds: a zap and a rule's policy for each query, on one engine."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from streamd.core.alerting import Detector
from streamd.core.engine import Engine
from streamd.core.outages import Health
from streamd.core.policy import Now, Policy, Terms
from streamd.core.query import Query
from streamd.core.sample import Sample
from streamd.core.scope import EVERYWHERE, Scope


@dataclass(frozen=True)
class Subscription:
    text: str
    query: Query | None
    """None for a rule about the stream itself, such as `frozen`."""
    terms: Terms
    scope: Scope = EVERYWHERE
    rule: str | None = None


@dataclass(frozen=True)
class Line:
    """One query or rule at one tick. It uses nothing later than `t`."""

    t: float
    query: str
    scores: dict[str, float]
    showing: str | None
    firing: list[str]
    rule: str | None = None

    def as_json(self) -> dict[str, Any]:
        return {name: each for name, each in vars(self).items() if name != "rule" or each}


class Subscribers:
    def __init__(
        self, engine: Engine, subscriptions: Iterable[Subscription], start: float = 0.0
    ) -> None:
        """`start` is the Unix time at which the recordings begin, for the rules' hours."""
        self._engine, self._start = engine, start
        self._subscriptions = list(subscriptions)
        self._policies = [Policy(each.terms) for each in self._subscriptions]
        self._showing: dict[object, str | None] = {}
        self.hints: set[str] = set()
        for place, (each, policy) in enumerate(
            zip(self._subscriptions, self._policies, strict=True)
        ):
            if each.query and isinstance(policy.detector, Detector):
                engine.zap(("zap", place), each.query, each.scope)
                engine.watch(policy, policy.watched(each.query), policy.detector, each.scope)

    def step(
        self,
        t: float,
        samples: list[Sample],
        ended: list[str],
        unwell: Mapping[str, Health] | None = None,
    ) -> list[Line]:
        now = Now(t, self._start + t)
        outcomes = [*map(self._engine.remove, ended), self._engine.feed(samples)]
        self.hints = outcomes[-1].hints
        for outcome in outcomes:
            self._showing.update((key, choice.stream) for key, choice in outcome.switches)
            for policy, transition in outcome.transitions:
                assert isinstance(policy, Policy)
                policy.admit(transition, now)
        return [self._line(place, now, unwell or {}) for place in range(len(self._policies))]

    def _line(self, place: int, now: Now, unwell: Mapping[str, Health]) -> Line:
        each, policy, zap = self._subscriptions[place], self._policies[place], ("zap", place)

        def covers(stream: str) -> bool:
            return stream in self._engine.live and each.scope.covers(stream, frozenset())

        policy.tick(covers, {name: (health, None) for name, health in unwell.items()}, now)
        scores = sorted(self._engine.scores(zap).items()) if each.query else []
        covered = {stream: score for stream, score in scores if covers(stream)}
        firing = sorted(policy.raised)
        return Line(now.steady, each.text, covered, self._showing.get(zap), firing, each.rule)
