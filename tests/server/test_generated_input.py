"""Generated requests get no 500 and hang nothing. FUZZ_EXAMPLES sets how many each route gets."""

import json
import os
import random
import re
from urllib.parse import urlsplit

import pytest
import requests
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis.checks import response_schema_conformance
from schemathesis.errors import FailureGroup

from tests.support.daemon import Daemon
from tests.support.videos import write_video
from tests.support.waiting import wait_for
from tests.support.web import web_server

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", 6))
QUICKLY = {"phases": [Phase.generate], "suppress_health_check": list(HealthCheck)}

NAME = "known"
"""Of a stream, a rule and a receiver, so that requests get past 'no such name'."""

AWKWARD = [
    *("", " ", "\0", "\ud800", "a" * 5000, "***", "(", "NOT", "@a", "%", "'", "9" * 30, NAME),
    *("0001-01-01T00:00:00+23:00", "9999-12-31T23:59:59-23:00", "1e999", "nan", "-1h"),
    *(-1, 2**63, 10**400, 1e308, float("nan"), float("inf"), None, True, [], {}, [[]]),
]
PLAIN = {"name": NAME, "stream": NAME, "q": "a cat", "query": "a cat", "box": [0, 0, 1, 1]}
PLAIN |= dict.fromkeys(["url", "webhook", "text"], "confined")
"""What a request needs for its other fields to be looked at."""

_ADDRESS_KEY = re.compile(r"url|uri|host|address|substream|restream|webhook|alertmanager")


def confined(value, own, key=""):
    """With whatever the daemon could take for an address replaced by that of our own server."""
    match value:
        case dict():
            return {name: confined(each, own, name) for name, each in value.items()}
        case list() | tuple():
            return [confined(each, own, key) for each in value]
        case bytes():
            return value.replace(b":", b"")  # It is then neither a URL nor a JSON object.
        case None | bool():
            return value
        case _ if key == "restream":
            return own
        case _ if key in ("mqtt", "apprise"):
            return f"{'mqtt' if key == 'mqtt' else 'json'}://{own}/a"
        case _ if key == "text" or _ADDRESS_KEY.search(key):
            return f"http://{own}/a"
        case str() if ":/" in value or value.lstrip().startswith("/"):
            return f"http://{own}/a"
    return value


def spoilt(value, draw):
    """With one part replaced by an awkward value."""
    if value and isinstance(value, dict | list):
        place = draw(st.sampled_from([*value] if isinstance(value, dict) else range(len(value))))
        value = value.copy()
        value[place] = spoilt(value[place], draw)
        return value
    return draw(st.sampled_from(AWKWARD))


def name_for(path):
    """Locating takes seconds of the model each time, so those routes are given no live stream."""
    return "other" if path.endswith("/where") else NAME


def for_a_url(text):
    """JSON as parameters, which cannot hold a lone surrogate."""
    return json.loads(text.replace("\\ud800", ""))


@pytest.fixture(scope="module")
def target(tmp_path_factory):
    """A daemon of its own, since it is left full of nonsense."""
    folder = tmp_path_factory.mktemp("generated")
    with (
        web_server(tmp_path_factory.mktemp("empty")) as url,
        Daemon(folder, STREAMD_QUERY_RATE=10_000) as daemon,
    ):
        daemon.own = urlsplit(url).netloc
        daemon.add(NAME, write_video(folder / "cat.mp4", [("cat", 2)], keyframe_seconds=1))
        daemon.post("/receivers", name=NAME, webhook=url)
        daemon.post("/rules", name=NAME, query="a cat")
        daemon.alert = wait_for(lambda: daemon.get("/alerts")["alerts"], 120)[0]["id"]
        yield daemon
    assert "Traceback" not in daemon.log, daemon.log.partition("Traceback")[2][:20_000]


def test_no_address_but_our_own_is_ever_sent():
    body = {"url": 7, "notify": [{"mqtt": "a", "new": " x://b"}, "/dev/video0"], "restream": "c"}
    assert confined(body, "own") == {
        "url": "http://own/a",
        "notify": [{"mqtt": "mqtt://own/a", "new": "http://own/a"}, "http://own/a"],
        "restream": "own",
    }


def test_any_websocket_message_is_answered_and_the_connection_stays(target):
    anything = st.recursive(st.sampled_from(AWKWARD), lambda each: st.lists(each, max_size=2))
    words = st.sampled_from(["a cat", "AND", "OR", "NOT", "(", ")", "IN", '"', "@"])
    names = st.lists(st.sampled_from([NAME, "other"]), max_size=2)
    scope = {"streams": names, "tags": names}
    asking = {"id": st.integers(0, 3), "query": st.lists(words, max_size=4).map(" ".join)}
    fitting = st.one_of(
        st.fixed_dictionaries({"op": st.just("zap"), **asking}, optional=scope | {"skip": names}),
        st.fixed_dictionaries(
            {"op": st.just("watch"), **asking}, optional=scope | {"for_seconds": st.floats()}
        ),
        st.fixed_dictionaries(
            {"op": st.sampled_from(["alerts", "cancel"]), "id": st.integers(0, 3)},
            optional={"after": st.from_regex(r"[0-9]{1,19}(-[0-9]{1,19})?", fullmatch=True)},
        ),
    )
    odd = st.composite(lambda draw: spoilt(draw(fitting), draw))()
    messages = (fitting | odd | anything).map(json.dumps) | st.text() | st.binary()

    @settings(max_examples=5 * EXAMPLES, **QUICKLY)
    @given(st.lists(messages, min_size=1, max_size=8))
    def converse(sent):
        with target.websocket() as client:
            for message in sent:
                client.socket.send(message)
            client.send(op="zap", id="last", query="a cat")
            client.expect(type="switch", id="last")
        assert all(each["message"] for each in client.received if each["type"] == "error")

    converse()


def fields_of(spec, operation):
    body = operation.get("requestBody", {}).get("content", {}).get("application/json", {})
    name = body.get("schema", {}).get("$ref", "").rpartition("/")[2]
    return spec["components"]["schemas"].get(name, {}).get("properties", {})


@pytest.mark.timeout(50 * EXAMPLES)
def test_no_awkward_value_in_an_otherwise_sound_request_gets_a_500(target):
    spec, chance, faults = target.get("/openapi.json"), random.Random(0), {}
    for method in ("get", "post", "put", "patch"):
        for path, methods in spec["paths"].items():
            if not (operation := methods.get(method)):
                continue
            made_by = spec["paths"].get(path.rpartition("/")[0], {}).get("post", {})
            body = fields_of(spec, operation) or (method == "patch" and fields_of(spec, made_by))
            query = [p["name"] for p in operation.get("parameters", []) if p["in"] == "query"]
            fields = [*(body or query)]
            url = target.url + re.sub(r"{\w+}", name_for(path), path)
            url = url.replace(f"/alerts/{NAME}", f"/alerts/{target.alert}")
            for field in fields:
                for value in chance.sample(AWKWARD, min(EXAMPLES // 2, len(AWKWARD))):
                    sent = {each: PLAIN[each] for each in fields if each in PLAIN}
                    if method == "post" and "name" in sent:
                        sent["name"] = str(chance.random())
                    sent = {} if method == "patch" else sent
                    sent[field] = [value] if chance.random() < 0.2 else value
                    text = json.dumps(confined(sent, target.own))
                    given = {"data": text} if body else {"params": for_a_url(text)}
                    headers = target.headers | {"Content-Type": "application/json"}
                    response = requests.request(method, url, headers=headers, timeout=90, **given)
                    if response.status_code >= 500:
                        faults[method, path, field] = f"{value!r:.40} -> {response.text:.200}"
    assert not faults, "\n".join(map(str, faults.items()))


@pytest.mark.timeout(50 * EXAMPLES)
def test_no_request_that_fits_or_breaks_the_openapi_description_gets_a_500(target):
    schema = schemathesis.openapi.from_dict(target.get("/openapi.json"))
    operations = [each.ok() for each in schema.get_all_operations()]
    faults, statuses = {}, set()

    def send(case, draw):
        request = case.as_transport_kwargs(target.url, target.headers)
        if request["params"] and draw(st.booleans()):
            awkward = spoilt(request["params"], draw)
            request["params"] = for_a_url(json.dumps(awkward))
        request["params"] = confined(request["params"], target.own)
        if "json" in request:
            body = request.pop("json")
            body = spoilt(body, draw) if draw(st.booleans()) else body
            request["data"] = json.dumps(confined(body, target.own)).encode()
        elif isinstance(raw := request.get("data"), str | bytes):
            request["data"] = confined(raw if isinstance(raw, bytes) else raw.encode(), target.own)
        else:
            assert not (raw or request.get("files")), "confine this kind of body too"
        response = requests.request(**request, timeout=90, allow_redirects=False)
        statuses.add(response.status_code)
        try:
            assert response.status_code < 500
            assert response.status_code < 400 or response.json()["error"]
            case.validate_response(response, checks=[response_schema_conformance])
        except (AssertionError, FailureGroup) as fault:
            sent = f"{response.url[:300]} {request.get('data')!r:.600}"
            faults[case.operation.label] = f"{sent} -> {response.text:.200} {fault!r:.300}"

    # Removals come last, so that the others find something to work on.
    for operation in sorted(operations, key=lambda each: each.method.upper() == "DELETE"):
        known = dict.fromkeys(re.findall(r"{(\w+)}", operation.path), name_for(operation.path))
        modes = schemathesis.GenerationMode
        cases = [operation.as_strategy(mode) for mode in (modes.POSITIVE, modes.NEGATIVE)]

        @settings(max_examples=EXAMPLES, **QUICKLY)
        @given(st.one_of(operation.as_strategy(path_parameters=known), *cases), st.data())
        def call(case, data):
            send(case, data.draw)

        call()
    assert not faults, "\n".join(f"{label}: {fault}" for label, fault in faults.items())
    assert {200, 201, 204, 404, 422} <= statuses
    assert target.api.get(f"{target.url}/readyz").is_success
