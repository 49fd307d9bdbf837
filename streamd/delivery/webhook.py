"""Webhooks, signed as the Standard Webhooks specification says."""

import json
from datetime import UTC, datetime
from http import HTTPStatus

from standardwebhooks.webhooks import Webhook

from streamd.delivery.http_post import Poster
from streamd.records.deliveries import Message
from streamd.records.digests import DigestMessage


class WebhookSender(Poster):
    final_statuses = (HTTPStatus.GONE,)

    async def send(self, message: Message) -> None:
        alerts = [self._alert_message(notice, message.trial) for notice in message.notices]
        group = {"type": "group", "rule": message.first.rule, "alerts": alerts}
        await self._send_signed(message.id, json.dumps(group if message.grouped else alerts[0]))

    async def send_digest(self, message: DigestMessage) -> None:
        await self._send_signed(message.id, json.dumps(message.json))

    async def _send_signed(self, message_id: str, body: str) -> None:
        now = datetime.now(UTC)
        signer = Webhook(self.key.signing_secret(self.name, self.target))
        headers = {
            "webhook-id": message_id,
            "webhook-timestamp": str(int(now.timestamp())),
            "webhook-signature": signer.sign(message_id, now, body),
        }
        await self._post(self._url, body, headers)
