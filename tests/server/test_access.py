import json
import re
import socket
from contextlib import suppress

import httpx
import pytest
from websockets.exceptions import ConnectionClosedError, InvalidStatus
from websockets.sync.client import connect

from streamd.errors import BusyError
from streamd.query.rate_limit import RateLimit
from tests.support.daemon import TOKEN, run
from tests.support.tokens import named_token

FOR_RULES = (
    "rules",
    "silences",
    "home",
    "digest",
    "proposals",
    "alerts",
    "concepts",
    "examples",
    "answers",
    "deliveries",
)
"""What the role `rules` may change."""


def operations(daemon):
    """Of every route, so that a new one is covered without a word here."""
    for path, methods in daemon.get("/openapi.json")["paths"].items():
        for method in methods:
            yield method.upper(), re.sub(r"{.*?}", "0", path)


def sign_in(daemon, token, **headers):
    visit = httpx.get(daemon.url, params={"token": token}, headers=headers)
    return {"Cookie": visit.headers["set-cookie"].partition(";")[0]}


def test_each_role_changes_only_what_it_may(daemon):
    changes = [(method, path) for method, path in operations(daemon) if method != "GET"]
    assert ("POST", "/api/v1/streams") in changes
    changes.remove(("POST", "/api/v1/score"))  # It changes nothing.
    with named_token(daemon, "view") as viewer, named_token(daemon, "rules") as ruler:
        for method, path in changes:
            assert path.startswith("/api/v1/")
            assert httpx.request(method, daemon.url + path).status_code == 401
            refusal = viewer.api.request(method, daemon.url + path)
            assert refusal.status_code == 403, (method, path)
            assert "not 'view'" in refusal.json()["error"]
            may = path.split("/")[3] in FOR_RULES or path.endswith("/test")
            assert (ruler.api.request(method, daemon.url + path).status_code != 403) == may, path
        for path in ("/streams", "/rules", "/alerts", "/search?q=a+cat", f"{daemon.url}/metrics"):
            assert viewer.api.get(path).status_code == 200
        for path in ("/tokens", "/receivers/0/secret", "/export?secrets=true"):
            assert ruler.api.get(path).status_code == 403
        assert ruler.api.post("/rules", json={"name": "r", "query": "a cat"}).status_code == 201
        notify = [{"webhook": "http://127.0.0.1:1/"}]
        assert ruler.api.patch("/rules/r", json={"notify": notify}).status_code == 403


def test_nothing_that_a_viewer_can_read_holds_a_secret(daemon):
    address = "u:hunter2@127.0.0.1:1/a?key=hunter2"
    daemon.add("0", f"rtsp://{address}", substream=f"http://{address}")
    daemon.post("/receivers", name="0", webhook=f"http://{address}")
    daemon.post("/rules", name="0", query="a cat", notify=[{"webhook": f"http://{address}"}])
    daemon.wait_until("0", "down")
    paths = [path for method, path in operations(daemon) if method == "GET"]
    with named_token(daemon, "view") as viewer:
        replies = {path: viewer.api.get(daemon.url + path).text for path in paths}
    daemon.api.delete("/rules/0")
    daemon.api.delete("/receivers/0")
    assert "u:***@" in replies["/api/v1/export"]
    assert not [path for path, text in replies.items() if "hunter2" in text or "whsec_" in text]


def test_a_token_is_made_listed_and_revoked_and_its_secret_is_kept_nowhere(daemon):
    secret = daemon.cli("token", "add", "lobby").stdout.strip()
    assert run(daemon.folder, "ls", STREAMD_TOKEN=secret).returncode == 0
    assert "role 'admin'" in run(daemon.folder, "rm", "a", STREAMD_TOKEN=secret).stderr
    (listed,) = json.loads(daemon.cli("token", "ls", "--json").stdout)["tokens"]
    assert (listed["name"], listed["role"]) == ("lobby", "view")
    for name in ("lobby", "admin"):
        assert daemon.api.post("/tokens", json={"name": name}).status_code == 409

    key = sign_in(daemon, secret)["Cookie"].partition("=")[2].partition(".")[0]
    files = [path for path in (daemon.folder / "data" / "redis").rglob("*") if path.is_file()]
    kept = b"".join(path.read_bytes() for path in files).decode("latin-1")
    assert "lobby" in kept
    assert not any(each in kept + str(listed) + daemon.log for each in (secret, key))

    assert daemon.cli("token", "rm", "lobby").returncode == 0
    assert "revoked" in run(daemon.folder, "ls", STREAMD_TOKEN=secret).stderr
    assert daemon.api.delete("/tokens/lobby").status_code == 404


def test_revoking_ends_the_cookie_and_the_open_websockets(daemon):
    address = f"ws://127.0.0.1:{daemon.port}/api/v1/ws"
    with named_token(daemon, "view") as gone, named_token(daemon, "view") as staying:
        browser = sign_in(daemon, gone.token) | {"Origin": daemon.url}
        session = httpx.get(f"{daemon.url}/session", headers=browser).json()
        assert session == {"signed_in": True, "name": gone.name, "role": "view"}
        assert httpx.delete(f"{daemon.url}/api/v1/rules/a", headers=browser).status_code == 403
        with (
            connect(address, additional_headers=browser) as by_cookie,
            connect(address, additional_headers=gone.headers) as by_bearer,
            connect(address, additional_headers=staying.headers) as other,
        ):
            by_bearer.send(json.dumps({"op": "alerts", "id": 1}))
            daemon.api.delete(f"/tokens/{gone.name}")
            assert httpx.get(f"{daemon.url}/api/v1/rules", headers=browser).status_code == 401
            for each in (by_cookie, by_bearer):
                with pytest.raises(ConnectionClosedError, match=r"1008.*revoked"):
                    each.recv(60)
            other.send(json.dumps({"op": "ping", "id": 1}))
            assert "pong" in other.recv(60)
        with (
            pytest.raises(InvalidStatus, match="401"),
            connect(address, additional_headers=browser),
        ):
            pass


def test_signing_out_closes_the_websockets_of_that_cookie_alone(daemon):
    address = f"ws://127.0.0.1:{daemon.port}/api/v1/ws"
    gone, staying = (sign_in(daemon, TOKEN) | {"Origin": daemon.url} for _ in range(2))
    with (
        connect(address, additional_headers=gone) as closed,
        connect(address, additional_headers=staying) as other,
    ):
        httpx.delete(f"{daemon.url}/session", headers=gone).raise_for_status()
        with pytest.raises(ConnectionClosedError, match=r"1008.*signed out"):
            closed.recv(60)
        other.send(json.dumps({"op": "ping", "id": 1}))
        assert "pong" in other.recv(60)


def test_a_cookie_counts_only_under_its_own_host_name_and_a_bearer_under_any(daemon):
    def status(path, host, **headers):
        return httpx.get(daemon.url + path, headers=headers | {"Host": host}).status_code

    rebound, proxied = f"other.example:{daemon.port}", "cameras.example"
    cookie = sign_in(daemon, TOKEN)
    assert status("/", rebound) == status("/api/v1/rules", rebound, **cookie) == 403
    assert status("/healthz", rebound) == status("/api/v1/rules", rebound, **daemon.headers) == 200
    assert status("/api/v1/rules", f"nvr.local:{daemon.port}", **cookie) == 200
    assert status("/api/v1/rules", proxied, **cookie) == 401
    assert status("/api/v1/rules", proxied, **sign_in(daemon, TOKEN, Host=proxied)) == 200


def test_headers_without_end_are_cut_off(daemon):
    with socket.create_connection(("127.0.0.1", daemon.port), 60) as client:
        client.sendall(b"GET / HTTP/1.1\r\nX: " + b"x" * 140_000)
        with suppress(ConnectionResetError):
            assert b"larger than 128 kB" in client.recv(4096)


def test_new_queries_pass_in_a_burst_then_are_spaced_then_refused():
    pace = RateLimit(4)
    waits = [pace.book(0) for _ in range(104)]
    assert waits[:42] == [0] * 40 + [0.25, 0.5]
    with pytest.raises(BusyError, match="4 new queries a second"):
        pace.book(0)
    assert pace.book(1) == 15.25
    assert pace.book(100) == 0
