"""The sender for each kind of receiver."""

from streamd.delivery.alertmanager import AlertmanagerSender
from streamd.delivery.mqtt import MqttSender
from streamd.delivery.people import AppriseSender
from streamd.delivery.sender import Sender, Surroundings
from streamd.delivery.webhook import WebhookSender
from streamd.records.receivers import Kind, Target
from streamd.store.receivers import Key

_SENDERS: dict[Kind, type[Sender]] = {
    "webhook": WebhookSender,
    "mqtt": MqttSender,
    "alertmanager": AlertmanagerSender,
    "apprise": AppriseSender,
}


def make_sender(name: str, target: Target, key: Key, around: Surroundings) -> Sender:
    return _SENDERS[target.kind](name, target, key, around)
