import json
import socket
from contextlib import suppress

import pytest
from websockets.frames import Frame, Opcode

from tests.support.waiting import wait_for


@pytest.mark.parametrize(
    ("message", "subscription", "cause"),
    [
        ("not json", None, "not valid JSON"),
        (b"\xff", None, "not valid JSON"),
        ("[" * 9000, None, "not valid JSON"),
        ("[]", None, "object"),
        ('{"op": "dance", "id": 7}', 7, "'zap'"),
        ('{"op": "zap", "id": "a"}', "a", "'query' is missing"),
        ('{"op": "zap", "query": "a cat"}', None, "'id' is missing"),
        ('{"op": "watch", "id": "a", "query": ""}', "a", "empty"),
        ('{"op": "alerts", "id": "a", "after": "soon"}', "a", "after"),
        ('{"op": "alerts", "id": "a", "after": "99999999999999-0"}', "a", "no event"),
        ('{"op": "zap", "id": "a", "query": "' + "x" * 70_000 + '"}', None, "longer than"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_malformed_message_gets_an_error_and_the_connection_stays(
    daemon, message, subscription, cause
):
    with daemon.websocket() as client:
        client.socket.send(message)
        error = client.expect(type="error")
        assert (error["id"], cause in error["message"]) == (subscription, True), error
        client.send(op="zap", id="z", query="a cat")
        assert client.expect(type="switch")["id"] == "z"


def test_one_connection_carries_many_subscriptions_until_each_is_cancelled(daemon, still):
    daemon.add("sofa", still("cat"))
    daemon.wait_until("sofa")
    with daemon.websocket() as client:
        client.send(op="watch", id="cats", query="a cat")
        assert client.expect(id="cats", state="firing")["stream"] == "sofa"
        for subscription in (1, 2):
            client.send(op="zap", id=subscription, query="a rocket")
            assert client.expect(id=subscription, stream="sofa")["match"] is False
        client.send(op="cancel", id=1)
        daemon.add("pad", still("rocket"))
        client.expect(id=2, stream="pad", match=True)
        client.send(op="ping", id="end")
        client.expect(type="pong")
    assert sum(message["id"] == 1 for message in client.received) == 1


def test_alerts_resume_behind_an_event_with_none_lost(daemon, still):
    daemon.add("sofa", still("cat"))
    with daemon.websocket() as client:
        client.send(op="alerts", id="a")
        daemon.post("/rules", name="first", query="a cat")
        first = client.expect(rule="first", state="firing")
    assert first["alert_id"] == daemon.get("/alerts", rule="first")["alerts"][0]["id"]
    daemon.api.delete("/rules/first")
    daemon.post("/rules", name="second", query="a cat")
    with daemon.websocket() as client:
        client.send(op="alerts", id="a", after=first["event_id"])
        client.expect(rule="second")
    events = [(each["rule"], each["state"]) for each in client.received]
    assert events == [("first", "resolved"), ("second", "firing")]


def test_a_client_that_never_reads_is_let_go_and_holds_up_nobody(daemon):
    narrow = socket.socket()
    narrow.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    narrow.connect(("127.0.0.1", daemon.port))
    ping = json.dumps({"op": "ping", "id": "x" * 128})
    frames = Frame(Opcode.TEXT, ping.encode()).serialize(mask=True) * 1000
    options = {"sock": narrow, "max_queue": 1, "close_timeout": 0, "ping_interval": None}
    with daemon.websocket(**options), daemon.websocket() as quick:

        def flood_until_let_go():
            with suppress(BlockingIOError):
                unsent[:] = unsent[narrow.send(unsent, socket.MSG_DONTWAIT) :] or frames
            quick.send(op="ping", id="quick")
            quick.expect(id="quick")
            return "streamd_websocket_clients 1.0" in daemon.api.get(f"{daemon.url}/metrics").text

        unsent = bytearray(frames)
        wait_for(flood_until_let_go)
        narrow.shutdown(socket.SHUT_RDWR)
