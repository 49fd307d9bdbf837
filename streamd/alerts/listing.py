"""Stored alerts as users see them: with their notes, and the links to their files."""

from dataclasses import dataclass
from datetime import UTC, datetime

from streamd.evidence.files import Shown
from streamd.evidence.links import Links
from streamd.records.alerts import Alert
from streamd.scheduler.live_streams import LiveStreams
from streamd.store.alert_log import AlertLog
from streamd.store.alert_notes import AlertNotes, Notes

_STARRED_AT_ONCE = 500


class AlertView(Alert):
    stale: bool
    """It is firing, but its stream is not live, so nobody knows whether it still holds."""
    acknowledged_at: datetime | None
    starred: bool
    picture: str | None
    """A signed link, once the file is stored and until it expires."""
    clip: str | None


@dataclass(frozen=True)
class AlertListing:
    alerts: AlertLog
    notes: AlertNotes
    links: Links
    live: LiveStreams

    async def get(self, alert_id: str) -> AlertView:
        return (await self._views([await self.alerts.get(alert_id)]))[0]

    async def page(
        self, limit: int, before: str | None, starred: bool, **wanted: str | None
    ) -> list[AlertView]:
        """Newest first. `wanted` narrows it by `rule`, `stream` and `state`."""
        find = self._starred if starred else self.alerts.page
        return await self._views(await find(limit, before, **wanted))

    async def _starred(self, limit: int, before: str | None, **wanted: str | None) -> list[Alert]:
        ids = await self.notes.starred(before)
        found: list[Alert] = []
        while ids and len(found) < limit:
            loaded, ids = await self.alerts.load(ids[:_STARRED_AT_ONCE]), ids[_STARRED_AT_ONCE:]
            found += [
                alert
                for alert in loaded
                if all(value in (None, getattr(alert, field)) for field, value in wanted.items())
            ]
        return found[:limit]

    async def _views(self, alerts: list[Alert]) -> list[AlertView]:
        notes = await self.notes.of([alert.id for alert in alerts])
        return [self._view(*each) for each in zip(alerts, notes, strict=True)]

    def _view(self, alert: Alert, notes: Notes) -> AlertView:
        def link(name: Shown) -> str | None:
            return self.links.to(alert.id, name) if name in notes.files else None

        is_unseen = alert.kind != "down" and alert.stream not in self.live.engine.live
        seen_at = notes.acknowledged_at
        return AlertView(
            **vars(alert),
            stale=alert.state == "firing" and is_unseen,
            acknowledged_at=datetime.fromtimestamp(seen_at, UTC) if seen_at else None,
            starred=notes.starred,
            picture=link("picture"),
            clip=link("clip"),
        )
