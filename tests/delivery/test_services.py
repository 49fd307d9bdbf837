"""Mosquitto, Alertmanager, and what Apprise sends."""

import io
import json
import logging

import pytest

from streamd.delivery import alertmanager as reminders
from tests.support.receivers import Alertmanager, Mailbox, Mosquitto
from tests.support.waiting import free_port, wait_for

JPEG = b"\xff\xd8\xff\xe0 a picture \xff\xd9"


@pytest.fixture
def log(caplog):
    """What reaches the root logger, as the daemon's log does. `caplog` hears more than that."""
    caplog.set_level(logging.DEBUG)
    logging.root.addHandler(handler := logging.StreamHandler(io.StringIO()))
    yield handler.stream
    logging.root.removeHandler(handler)


def sensors(broker):
    """What Home Assistant would show: ON, OFF or unavailable, by rule and stream."""
    held, shown = broker.retained(), {}
    for topic, text in held.items():
        if topic.startswith("homeassistant/binary_sensor/"):
            config = json.loads(text)
            is_up = all(held.get(each["topic"]) == "online" for each in config["availability"])
            state = held.get(config["state_topic"]) if is_up else "unavailable"
            shown[config["name"], config["device"]["name"]] = state
    return shown


def test_home_assistant_gets_a_sensor_for_each_rule_and_stream(office, tmp_path):
    def expect(**states):
        wanted = {("cats #1", stream): state for stream, state in states.items()}
        wait_for(lambda: sensors(broker) == wanted, what=wanted)

    with Mosquitto(tmp_path) as broker:
        office.receiver("home", mqtt=broker.url)
        office.rule("home", name="cats #1", tags=["in"], group_seconds=600)
        for name, tags in (("porch", ["in"]), ("hall", ["in"]), ("street", [])):
            office.stream(name, tags=tags)
        expect(porch="OFF", hall="OFF")
        with broker.listening() as heard:
            (alert,) = office.fire("porch", rule="cats #1")
            event = wait_for(lambda: dict(heard).get("streamd/events"))
        assert json.loads(event)["alert_id"] == alert.id
        office.live.remove("hall")
        expect(porch="ON", hall="unavailable")

    with broker:
        expect(porch="ON", hall="unavailable")
        office.resolve(alert)
        expect(porch="OFF", hall="unavailable")

        office.stop()
        expect(porch="unavailable", hall="unavailable")
        office.call(office.catalog.streams.remove, "hall")
        office.start()
        expect(porch="OFF")
        wait_for(lambda: not any("hall" in topic for topic in broker.retained()))

        office.receiver("home", mqtt=f"{broker.url}/moved")
        wait_for(lambda: not any(topic.startswith("streamd/") for topic in broker.retained()))
        expect(porch="OFF")
        office.call(office.catalog.rules.remove, "cats #1")
        office.call(office.directory.named.remove, "home")
        wait_for(lambda: broker.retained() == {})


def test_sensors_pass_from_one_receiver_to_another_on_the_same_topics(office, tmp_path):
    def announced():
        return {topic for topic in broker.retained() if topic.startswith("homeassistant")}

    with Mosquitto(tmp_path) as broker:
        office.stream("porch")
        office.receiver("home", mqtt=broker.url)
        office.rule({"mqtt": broker.url}, "home")
        wait_for(lambda: len(announced()) == 2)
        office.rule("home")
        wait_for(lambda: len(announced()) == 1 and sensors(broker) == {("cats", "porch"): "OFF"})


def test_a_broker_that_refuses_the_login_says_so(office, tmp_path):
    with Mosquitto(tmp_path, anonymous=False) as broker:
        office.receiver("home", mqtt=broker.url.replace("//", "//me:wrong@"))
        assert office.error_of("home") == "the broker refused: Not authorized"


def test_alertmanager_is_reminded_of_what_still_fires(office, tmp_path, monkeypatch):
    def firing():
        return {each["labels"]["stream"]: each["annotations"] for each in server.firing()}

    monkeypatch.setattr(reminders, "RESEND_SECONDS", 0.2)
    with Alertmanager(tmp_path) as server:
        rule = office.rule({"alertmanager": server.url})
        porch, hall = office.fire("porch", "hall")
        office.resolve(hall)
        office.settle()
        assert firing().keys() == {"porch"}
        assert firing()["porch"]["summary"] == '"a cat" on porch'

    with server:
        assert wait_for(firing)["porch"]["alert_id"] == porch.id
        office.resolve(porch)
        wait_for(lambda: not firing())
        assert office.call(office.receivers.try_out, rule, "porch")[0].error is None
        assert server.firing()[0]["labels"]["trial"] == "true"


def test_a_mail_has_the_picture_that_came_after_its_alert(office):
    with Mailbox() as box:
        office.rule({"apprise": f"mailto://127.0.0.1:{box.port}?from=a@b.test&to=c@d.test"})
        (alert,) = office.fire("porch", query="a <b>cat</b>")
        office.pictures[alert.id] = JPEG
        office.resolve(alert)
        office.settle()
    firing, resolved = box.mails
    assert (firing["subject"], resolved["subject"]) == ("cats on porch", "Resolved: cats on porch")
    assert [each.get_content() for each in firing.iter_attachments()] == [JPEG]
    text = firing.get_body(["plain"]).get_content()
    assert text.startswith('"a <b>cat</b>" on porch, since')
    assert alert.id in text


def test_a_service_that_refuses_the_picture_is_told_without_it(office, hook):
    hook.answer = lambda call: 400 if JPEG in call.body else 200
    office.rule({"apprise": f"ntfy://127.0.0.1:{hook.server_port}/topic"}, group_seconds=0.2)
    office.stop()
    office.pictures[office.fire("porch", "hall")[0].id] = JPEG
    office.start()
    (call,) = hook.wait_for(1)
    assert [call.status for call in hook.calls] == [400, 200]
    assert call.json["title"] == "cats on 2 streams"


@pytest.mark.parametrize(
    ("kind", "url", "error"),
    [
        ("apprise", "ntfy://me:hunter2@127.0.0.1:{open}/hunter2", "it answered 403 Forbidden"),
        ("apprise", "json://127.0.0.1:{closed}/hunter2", "it cannot be reached"),
        ("webhook", "http://127.0.0.1:{open}/api/hunter2?key=hunter2", "it answered 403 Forbidden"),
        ("webhook", "https://me:hunter2@127.0.0.1:{open}/", "it does not speak TLS"),
        ("mqtt", "mqtt://me:hunter2@127.0.0.1:{closed}", "it refused the connection"),
    ],
)
def test_a_failure_is_named_and_no_log_has_the_secret(office, hook, log, kind, url, error):
    hook.answer = 403
    office.receiver("it", **{kind: url.format(open=hook.server_port, closed=free_port())})
    office.rule("it")
    office.fire("porch", kind="down")
    assert office.error_of("it").startswith(error)
    assert "Cannot deliver to it" in log.getvalue()
    assert "hunter2" not in log.getvalue()
