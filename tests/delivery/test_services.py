"""Mosquitto, Alertmanager, and what Apprise sends."""

import io
import json
import logging
import ssl
from datetime import UTC, datetime, timedelta

import pytest
import trustme
from paho.mqtt.publish import single

from streamd.delivery import alertmanager as reminders
from streamd.delivery import mqtt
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
        office.remove("streams", "hall")
        office.start()
        expect(porch="OFF")
        wait_for(lambda: not any("hall" in topic for topic in broker.retained()))

        office.receiver("home", mqtt=f"{broker.url}/moved")
        wait_for(lambda: not any(topic.startswith("streamd/") for topic in broker.retained()))
        expect(porch="OFF")
        office.remove("rules", "cats #1")
        office.remove("receivers", "home")
        wait_for(lambda: broker.retained() == {})


def test_a_sensor_is_on_until_the_last_of_its_overlapping_alerts_ends(office, tmp_path):
    def shown_after(change, *arguments):
        (alert,) = change(*arguments)
        office.settle()
        held = broker.retained()
        state, about = (held[f"streamd/rules/cats/porch/{each}"] for each in ("state", "alert"))
        return alert, (state, json.loads(about)["alert_id"])

    with Mosquitto(tmp_path) as broker:
        office.stream("porch")
        office.rule({"mqtt": broker.url})
        (parked, _), (visitor, shown) = (shown_after(office.fire, "porch") for _ in range(2))
        assert shown == ("ON", visitor.id)
        assert shown_after(office.resolve, visitor)[1] == ("ON", parked.id)
        assert shown_after(office.resolve, parked)[1] == ("OFF", parked.id)


def test_sensors_pass_from_one_receiver_to_another_on_the_same_topics(office, tmp_path):
    def announced():
        return {topic for topic in broker.retained() if topic.startswith("homeassistant/bin")}

    with Mosquitto(tmp_path) as broker:
        office.stream("porch")
        office.receiver("home", mqtt=broker.url)
        office.rule({"mqtt": broker.url}, "home")
        wait_for(lambda: len(announced()) == 2)
        office.rule("home")
        wait_for(lambda: len(announced()) == 1 and sensors(broker) == {("cats", "porch"): "OFF"})


def test_a_broker_flips_the_home_switch_only_if_allowed_and_never_by_an_old_command(
    office, tmp_path
):
    def command(text, retain=False):
        single("streamd/home/set", text, 1, retain, "127.0.0.1", broker.port)

    def expect(component, state):
        def shown():
            held = broker.retained()
            configs = {t.split("/")[1]: json.loads(held[t]) for t in held if "/home/config" in t}
            return {name: held.get(each["state_topic"]) for name, each in configs.items()}

        wait_for(lambda: shown() == {component: state}, what=(component, state))

    with Mosquitto(tmp_path) as broker:
        office.receiver("hub", mqtt=broker.url)
        expect("sensor", "away")
        command("home", retain=True)
        office.receiver("hub", mqtt=broker.url, home_switch=True)
        expect("switch", "away")
        command('{"state": "home", "rules": []}')
        office.stream("porch")
        office.rule("hub")
        wait_for(lambda: sensors(broker))
        assert not office.call(office.catalog.read).silences
        command("home")
        expect("switch", "home")
        assert "'hub'" in office.call(office.catalog.read).silences["home"].comment
        command("away")
        expect("switch", "away")


def test_a_broker_that_refuses_the_login_says_so(office, tmp_path):
    with Mosquitto(tmp_path, anonymous=False) as broker:
        office.receiver("home", mqtt=broker.url.replace("//", "//me:wrong@"))
        assert office.error_of("home") == "the broker refused: Not authorized"


def test_a_broker_is_reached_over_tls_only_with_a_certificate_for_its_name(
    office, tmp_path, monkeypatch
):
    authority = trustme.CA()
    authority.configure_trust(context := ssl.create_default_context())
    with Mosquitto(tmp_path, certificate=authority.issue_cert("127.0.0.1")) as broker:
        url = f"mqtts://127.0.0.1:{broker.tls_port}"
        office.receiver("unknown", mqtt=url)
        assert office.error_of("unknown").startswith("its certificate is not trusted")
        office.remove("receivers", "unknown")
        monkeypatch.setattr(mqtt, "trusted_authorities", lambda: context)
        office.receiver("misnamed", mqtt=url.replace("127.0.0.1", "localhost"))
        office.receiver("home", mqtt=url)
        office.stream("porch")
        office.rule("home")
        office.fire("porch")
        wait_for(lambda: sensors(broker) == {("cats", "porch"): "ON"})
        assert "Hostname mismatch" in office.error_of("misnamed")


def told(hook, alert):
    """The states in which Alertmanager has passed it on."""
    alerts = (each for call in hook.calls for each in call.json["alerts"])
    return [each["status"] for each in alerts if each["labels"]["alert_id"] == alert.id]


def test_alertmanager_is_reminded_of_what_still_fires(office, hook, tmp_path, monkeypatch):
    def firing():
        return {each["labels"]["alert_id"]: each["annotations"] for each in server.firing()}

    monkeypatch.setattr(reminders, "RESEND_SECONDS", 0.2)
    with Alertmanager(tmp_path, hook.url) as server:
        rule = office.rule({"alertmanager": server.url})
        (porch,) = office.fire("porch")
        assert wait_for(firing)[porch.id]["summary"] == '"a cat" on porch'

    with server:
        wait_for(lambda: porch.id in firing())
        assert office.try_out(rule, "porch")[0].error is None
        assert any(each["labels"].get("trial") == "true" for each in server.firing())
        monkeypatch.setattr(reminders, "LASTING_SECONDS", 0)
        office.resolve(porch)
        wait_for(lambda: porch.id not in firing())


def test_alertmanager_passes_on_each_event_however_brief(office, hook, tmp_path):
    with Alertmanager(tmp_path, hook.url) as server:
        office.rule({"alertmanager": server.url})
        visits = [office.resolve(*office.fire("porch"))[0] for _ in range(2)]
        wait_for(lambda: all("firing" in told(hook, each) for each in visits))


def test_alertmanager_s_reminders_do_not_put_off_the_end(office, hook, tmp_path, monkeypatch):
    def held():
        return wait_for(server.firing)[0]

    monkeypatch.setattr(reminders, "RESEND_SECONDS", 0.2)
    monkeypatch.setattr(reminders, "LASTING_SECONDS", 200)
    with Alertmanager(tmp_path, hook.url) as server:
        office.rule({"alertmanager": server.url})
        (alert,) = office.fire("porch")
        office.settle()
        told_by = datetime.now(UTC)
        wait_for(lambda: datetime.fromisoformat(held()["updatedAt"]) > told_by + timedelta(0, 0.1))
        office.resolve(alert)
        wait_for(lambda: "ended_at" in held()["annotations"])
        assert datetime.fromisoformat(held()["endsAt"]) <= told_by + timedelta(0, 200)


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
    assert text.startswith('"a <b>cat</b>" on porch since')
    assert alert.id in text


def test_an_ntfy_that_takes_no_files_is_told_without_the_picture_and_of_the_end_quietly(
    office, hook
):
    hook.answer = lambda call: 400 if JPEG in call.body else 200
    hook.body = b'{"code": 40014, "http": 400, "error": "invalid request: attachments not allowed"}'
    url = f"ntfy://127.0.0.1:{hook.server_port}/topic?priority=max"
    office.rule({"apprise": url}, group_seconds=0.2, time_zone="Asia/Tokyo")
    office.stop()
    alerts = office.fire("porch", "hall")
    office.pictures[alerts[0].id] = JPEG
    office.resolve(*alerts)
    office.start()
    firing, resolved = hook.wait_for(2)
    assert [call.status for call in hook.calls] == [400, 200, 200]
    assert firing.json["title"] == "cats on 2 streams"
    assert " JST, " in firing.json["message"]
    assert (firing.headers["x-priority"], resolved.headers["x-priority"]) == ("max", "low")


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
    hook.answer, hook.body = 403, b'{"code": 40301, "http": 403, "error": "forbidden"}'
    office.receiver("it", **{kind: url.format(open=hook.server_port, closed=free_port())})
    office.rule("it")
    office.fire("porch", kind="down")
    assert office.error_of("it").startswith(error)
    assert "Cannot deliver to it" in log.getvalue()
    assert "hunter2" not in log.getvalue()
