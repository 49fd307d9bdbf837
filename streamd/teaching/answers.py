"""Answers, which teach a rule whether it was right about a picture."""

import hashlib
from datetime import UTC, datetime

from streamd.errors import ConflictError, InvalidError, NotFoundError
from streamd.query.reader import QueryReader
from streamd.records.registered import Registered
from streamd.records.rules import Rule
from streamd.records.teaching import MOST_ANSWERS, MOST_ANSWERS_A_RULE, Answer, Verdict
from streamd.store.alert_log import AlertLog
from streamd.store.catalog import Catalog
from streamd.teaching.example_images import ExampleImages
from streamd.teaching.picture_source import PictureSources, Source

_ID_DIGITS = 16


class Answers:
    def __init__(
        self,
        catalog: Catalog,
        reader: QueryReader,
        alerts: AlertLog,
        sources: PictureSources,
        images: ExampleImages,
    ) -> None:
        self._catalog, self._reader, self._alerts = catalog, reader, alerts
        self._sources, self._images = sources, images

    async def add(self, name: str, verdict: Verdict, source: Source) -> Answer:
        """A second answer about the same picture replaces the first."""
        rule, shows = teachable(await self._catalog.read(), name), verdict == "right"
        if source.alert and (alert := await self._alerts.find(source.alert)):
            if (alert.rule, alert.query) != (name, rule.query):
                raise ConflictError(
                    f"that alert is of the rule {alert.rule!r} with the query {alert.query!r}, and "
                    f"so says nothing of the rule {name!r} as it is now"
                )
            shows ^= alert.kind == "absent"
        picture = await self._sources.picture(source, await self._reader.prepare(rule))
        digest = hashlib.sha256(ascii((name, rule.query, picture.origin)).encode()).hexdigest()
        answer = Answer(
            id=digest[:_ID_DIGITS],
            added_at=datetime.now(UTC),
            stream=picture.stream,
            rule=name,
            query=rule.query,
            verdict=verdict,
            shows=shows,
            alert=source.alert,
            novelty=picture.encoding.novelty,
        )

        def apply(draft: Registered) -> None:
            draft.rule(name)
            draft.answers[answer.id] = answer
            if sum(each.rule == name for each in draft.answers.values()) > MOST_ANSWERS_A_RULE:
                raise InvalidError(
                    f"a rule keeps {MOST_ANSWERS_A_RULE} answers at most: undo some first"
                )
            if len(draft.answers) > MOST_ANSWERS:
                raise InvalidError(
                    f"the limit of {MOST_ANSWERS:,} answers is reached: undo some first"
                )

        apply((await self._catalog.read()).draft())  # So that a refusal leaves no picture behind.
        await self._images.add(answer.id, picture.jpeg, picture.encoding)
        await self._catalog.edit(apply)
        return answer

    async def undo(self, rule: str, answer_id: str | None = None) -> None:
        """With no id, all of them, also those of a rule that has left the config."""

        def apply(draft: Registered) -> list[str]:
            answers = draft.answers.values()
            ids = [
                each.id for each in answers if each.rule == rule and answer_id in (None, each.id)
            ]
            if not ids and answer_id:
                raise NotFoundError(f"the rule {rule!r} has no answer {answer_id!r}")
            if not ids:
                draft.rule(rule)
            for each in ids:
                del draft.answers[each]
            return ids

        await self._images.remove(await self._catalog.edit(apply))


def teachable(registered: Registered, name: str) -> Rule:
    if not (rule := registered.rule(name)).has_query:
        raise InvalidError(f"a rule of the kind '{rule.kind}' has no query to teach")
    return rule
