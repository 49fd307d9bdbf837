"""Who hears of the engine's switches and transitions. Each is its own key in the engine."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime

from streamd.core.alerting import Transition
from streamd.core.zapping import Choice
from streamd.records.alerts import Alert, new_id


@dataclass(eq=False)
class Follower:
    hear: Callable[[Choice], None]


@dataclass(eq=False)
class Alerter:
    """Gives one rule's or watch's events their ids and times."""

    rule: str | None
    query: str
    emit: Callable[[Alert], None]
    open: dict[str, Alert] = field(default_factory=dict)

    def hear(self, transition: Transition) -> None:
        if transition.state == "resolved":
            self.emit(resolved(self.open.pop(transition.stream), transition.at))
        else:
            self.publish(self.alert_for(transition))

    def alert_for(self, transition: Transition) -> Alert:
        return Alert(
            id=new_id(),
            rule=self.rule,
            query=self.query,
            stream=transition.stream,
            state="firing",
            score=round(transition.score, 4),
            started_at=moment(transition.at),
            reason=transition.reason,
        )

    def publish(self, alert: Alert) -> None:
        self.open[alert.stream] = alert
        self.emit(alert)


def resolved(alert: Alert, at: float | None = None) -> Alert:
    ended_at = max(moment(at), alert.started_at)
    return alert.model_copy(update={"state": "resolved", "ended_at": ended_at})


def moment(at: float | None) -> datetime:
    return datetime.fromtimestamp(round(time.time() if at is None else at, 3), UTC)
