"""The sender for each kind of receiver."""

from streamd.delivery.alertmanager import AlertmanagerSender
from streamd.delivery.apprise import AppriseSender
from streamd.delivery.mqtt import MqttSender
from streamd.delivery.sender import DeliveryContext, Sender
from streamd.delivery.webhook import WebhookSender
from streamd.records.receivers import Kind, Target
from streamd.store.receivers import Key

_SENDERS: dict[Kind, type[Sender]] = {
    "webhook": WebhookSender,
    "mqtt": MqttSender,
    "alertmanager": AlertmanagerSender,
    "apprise": AppriseSender,
}


def make_sender(name: str, target: Target, key: Key, context: DeliveryContext) -> Sender:
    return _SENDERS[target.kind](name, target, key, context)
