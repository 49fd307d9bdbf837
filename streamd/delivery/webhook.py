"""Webhooks, signed as the Standard Webhooks specification says."""

import json
from datetime import UTC, datetime
from http import HTTPStatus

from standardwebhooks.webhooks import Webhook

from streamd.delivery.http_post import Poster
from streamd.records.deliveries import Message


class WebhookSender(Poster):
    final_statuses = (HTTPStatus.GONE,)

    async def send(self, message: Message) -> None:
        alerts = [self._alert_message(notice, message.trial) for notice in message.notices]
        group = {"type": "group", "rule": message.first.rule, "alerts": alerts}
        body, now = json.dumps(group if message.grouped else alerts[0]), datetime.now(UTC)
        signer = Webhook(self.key.signing_secret(self.name, self.target))
        headers = {
            "webhook-id": message.id,
            "webhook-timestamp": str(int(now.timestamp())),
            "webhook-signature": signer.sign(message.id, now, body),
        }
        await self._post(self._url, body, headers)
