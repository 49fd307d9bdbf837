"""Hold a rule's alerts back through its cool-down and its inactive hours, and mark silenced ones.

Nothing is lost by it: what is still there when the quiet ends is raised, or delivered, then.
"""

import time
from collections.abc import Callable
from datetime import UTC, datetime

from streamd.core.alerting import Detector, Transition
from streamd.core.outages import OutageDetector
from streamd.records.alerts import Alert
from streamd.records.rules import Rule
from streamd.scheduler.listeners import Alerter

FRESH = 300.0
"""Seconds for which a held thing is taken to be there still, after its stream has dropped."""


class RuleAlerter(Alerter):
    def __init__(
        self,
        terms: Rule,
        detector: Detector | OutageDetector,
        emit: Callable[[Alert], None],
        is_silenced: Callable[[str, str], bool],
        on_raised: Callable[[Alert, Transition], None],
    ) -> None:
        """`is_silenced` takes a rule's name and a stream's."""
        super().__init__(terms.name, terms.query, emit)
        self.terms, self.detector = terms, detector
        self._is_silenced, self._on_raised = is_silenced, on_raised
        self._held: dict[str, Transition] = {}
        self._cool_until: dict[str, float] = {}

    def cool_down(self, stream: str, seconds_ago: float = 0.0) -> None:
        if (left := self.terms.cooldown_seconds - max(seconds_ago, 0)) > 0:
            self._cool_until[stream] = time.monotonic() + left

    def hear(self, transition: Transition) -> None:
        if transition.state == "resolved":
            if not self._held.pop(transition.stream, None):
                super().hear(transition)
        elif self._may_speak(transition.stream):
            self._raise(transition)
        else:
            self._held[transition.stream] = transition

    def review(self) -> None:
        """Call it every second or so."""
        now = time.monotonic()
        self._cool_until = {stream: end for stream, end in self._cool_until.items() if end > now}
        for stream, transition in list(self._held.items()):
            if self._is_due(stream) and _is_fresh(transition):
                self._raise(self._held.pop(stream))
        for stream, alert in self.open.items():
            if (
                alert.silenced
                and not self._is_silenced(self.terms.name, stream)
                and self._is_due(stream)
            ):
                self.cool_down(stream)
                self.publish(alert.model_copy(update={"silenced": False}))

    def _may_speak(self, stream: str) -> bool:
        is_cool = self._cool_until.get(stream, 0) <= time.monotonic()
        return is_cool and self.terms.is_active_at(datetime.now(UTC))

    def _is_due(self, stream: str) -> bool:
        return not self.detector.is_fading(stream) and self._may_speak(stream)

    def _raise(self, transition: Transition) -> None:
        alert = self.alert_for(transition)
        alert.kind = self.terms.kind
        alert.silenced = self._is_silenced(self.terms.name, alert.stream)
        if not alert.silenced:
            self.cool_down(alert.stream)
        self.publish(alert)
        self._on_raised(alert, transition)


def _is_fresh(transition: Transition) -> bool:
    event = transition.event
    if event is None or event.newest or not event.best:
        return True
    return time.time() - event.best.shown_at < FRESH
