import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from tests.support.daemon import TOKEN
from tests.support.waiting import free_port, wait_for


def test_only_health_and_the_page_are_open(daemon):
    for path in ("/healthz", "/readyz", "/"):
        assert httpx.get(daemon.url + path).status_code == 200
    for path in ("/metrics", "/api/v1/streams", "/api/v1/openapi.json", "/api/v1/unknown"):
        assert httpx.get(daemon.url + path).status_code == 401
        assert (
            httpx.get(daemon.url + path, headers={"Authorization": "Bearer x"}).status_code == 401
        )
    with pytest.raises(InvalidStatus), connect(f"ws://127.0.0.1:{daemon.port}/api/v1/ws"):
        pass


def test_the_cookie_counts_only_from_the_dashboard_s_origin(daemon):
    with httpx.Client(base_url=daemon.url) as browser:
        assert not browser.get("/", params={"token": "wrong"}).cookies
        visit = browser.get("/", params={"token": TOKEN, "q": "a cat"})
        assert visit.headers["location"] == "./?q=a+cat"
        assert TOKEN not in visit.headers["set-cookie"]
        own, other = {"Origin": daemon.url}, {"Origin": "http://127.0.0.1:1"}
        assert browser.get("/api/v1/streams").status_code == 200
        assert browser.get("/api/v1/streams", headers=other).status_code == 403
        assert browser.delete("/api/v1/rules/none", headers=own).status_code == 404
        assert browser.delete("/api/v1/rules/none").status_code == 403
        cookie = {"Cookie": visit.headers["set-cookie"].partition(";")[0]}
    address = f"ws://127.0.0.1:{daemon.port}/api/v1/ws"
    with connect(address, additional_headers=cookie | own):
        pass
    with pytest.raises(InvalidStatus), connect(address, additional_headers=cookie | other):
        pass


def test_streams_are_registered_ranked_paused_and_removed(daemon, still):
    daemon.add("sofa", still("cat"), tags=["inside"])
    daemon.add("pad", still("rocket"))
    assert daemon.wait_until("sofa")["worker"] == daemon.wait_until("pad")["worker"]
    best, other = daemon.get("/search", q="a cat")["results"]
    assert (best["stream"], best["match"], other["match"]) == ("sofa", True, False)
    assert any("cat" in concept["name"] for concept in best["concepts"])
    assert not any(each["match"] for each in daemon.get("/search", q="a horse")["results"])
    assert len(daemon.get("/search", q="a rocket", tag="inside")["results"]) == 1
    assert daemon.api.get("/streams/sofa/still").content.startswith(b"\xff\xd8")

    assert daemon.api.patch("/streams/sofa", json={"paused": True}).json()["state"] == "paused"
    assert daemon.api.delete("/streams/pad").status_code == 204
    wait_for(lambda: daemon.get("/search", q="a cat")["results"] == [])
    daemon.api.patch("/streams/sofa", json={"paused": False})
    assert daemon.wait_until("sofa")["tags"] == ["inside"]


def test_a_bad_stream_says_why_hides_its_password_and_holds_up_no_other(daemon, still):
    added = daemon.add("gate", f"rtsp://admin:hunter2@127.0.0.1:{free_port()}/a?key=hunter2")
    daemon.add("sofa", still("cat"))
    assert "refused" in daemon.wait_until("gate", "down")["reason"]
    daemon.wait_until("sofa")
    metrics = daemon.api.get(f"{daemon.url}/metrics").text
    everything = [added, daemon.get("/streams"), metrics, daemon.log, daemon.cli("ls").stdout]
    assert "hunter2" not in str(everything)
    values = {
        (sample.name, sample.labels.get("state")): sample.value
        for family in text_string_to_metric_families(metrics)
        for sample in family.samples
    }
    assert values["streamd_streams", "down"] == values["streamd_streams", "live"] == 1
    for name in ("decoded_total", "gated_total", "encoded_total"):
        assert (f"streamd_pictures_{name}", None) in values
    assert values["streamd_sample_age_seconds_count", None] > 0
    assert ("streamd_query_seconds_count", None) in values
    assert ("streamd_alerts_total", "firing") in values


@pytest.mark.parametrize(
    ("path", "body", "status", "cause"),
    [
        ("/streams", {"name": "a", "url": "ftp://u:hunter2@h/a"}, 422, "unknown scheme 'ftp'"),
        ("/streams", {"name": "a", "url": "/etc/passwd"}, 422, "outside the media folders"),
        ("/streams", {"name": "a/b", "url": "rtsp://127.0.0.1:1/a"}, 422, "name"),
        ("/streams", {"name": "taken", "url": "rtsp://127.0.0.1:1/a"}, 409, "exists already"),
        ("/streams", {"name": "a"}, 422, "'url' is missing"),
        ("/streams", {"url": "rtsp://127.0.0.1:1/a", "tag": []}, 422, "did you mean 'tags'"),
        ("/streams", ["hunter2"], 422, "object"),
        ("/rules", {"name": "r", "query": "  "}, 422, "empty"),
        ("/rules", {"name": "r", "query": "a cat " * 100}, 422, "200"),
        ("/rules", {"name": "r", "query": "a cat", "streams": ["prch"]}, 422, "no stream named"),
        ("/rules", {"name": "r", "query": "a cat", "sensitivity": "max"}, 422, "'low'"),
        ("/rules", {"name": "r", "query": "x" * 5_000_000}, 413, "larger than"),
    ],
)
def test_bad_input_is_refused_with_its_cause(daemon, path, body, status, cause):
    daemon.add("taken", "rtsp://127.0.0.1:1/a", paused=True)
    response = daemon.api.post(path, json=body)
    assert (response.status_code, cause in response.json()["error"]) == (status, True), (
        response.text
    )
    assert "hunter2" not in response.text
    assert len(daemon.get("/streams")["streams"]) == 1


def test_a_name_may_be_in_any_script(daemon):
    name = "门 \U0001f468\u200d\U0001f469"
    daemon.add(name, "rtsp://127.0.0.1:1/a", paused=True)
    assert name in daemon.cli("ls").stdout


def test_a_link_out_of_the_media_folders_is_refused(daemon):
    (link := daemon.folder / "link.mp4").symlink_to("/etc/passwd")
    assert "outside" in daemon.api.post("/streams", json={"url": str(link)}).json()["error"]


def test_a_playlist_s_bad_line_is_named_and_the_rest_go_in(daemon):
    text = (
        '\ufeff#EXTM3U\r\n#EXTINF:-1 group-title="news, world",One/Two\r\nhttp://127.0.0.1:1/a\r\n\r\n'
        "gopher://nowhere\r\nrtsp://127.0.0.1:1/door\r\nrtsp://127.0.0.1:1/door\r\n"
    )
    result = daemon.post("/streams/import", text=text)
    assert result["added"] == ["One-Two", "127.0.0.1-door"]
    assert [each["line"] for each in result["refused"]] == [5, 7]
    assert daemon.get("/streams/One-Two")["tags"] == ["news, world"]


def test_an_added_concept_recounts_and_moves_no_score(daemon, still):
    def result():
        return daemon.get("/search", q="an animal")["results"][0]

    daemon.add("sofa", still("cat"))
    daemon.wait_until("sofa")
    before, name = result(), "tabby cat's green eyes"
    daemon.post("/concepts", name=name)
    wait_for(lambda: name in str(result()["concepts"]), 20)
    assert result()["score"] == pytest.approx(before["score"], abs=1e-3)
    assert daemon.api.delete(f"/concepts/{name}").status_code == 204


def test_a_rule_s_alert_is_stale_while_its_stream_is_away_and_then_the_same(daemon, still):
    def alerts():
        """Without their links, which come a moment later."""
        found = daemon.get("/alerts", rule="stale-cats")["alerts"]
        return [each | {"picture": None, "clip": None} for each in found]

    daemon.add("sofa", still("cat"), tags=["inside"])
    daemon.add("yard", still("cat"))
    daemon.post("/rules", name="stale-cats", query="a cat", tags=["inside"])
    (alert,) = wait_for(alerts)
    assert (alert["stream"], alert["state"], alert["stale"]) == ("sofa", "firing", False)
    assert alert["started_at"].endswith("Z")
    daemon.api.patch("/streams/sofa", json={"paused": True})
    wait_for(lambda: alerts()[0]["stale"])
    daemon.api.patch("/streams/sofa", json={"paused": False})
    daemon.api.patch("/rules/stale-cats", json={"sensitivity": "high"})
    wait_for(lambda: alerts() == [alert])
    daemon.api.delete("/rules/stale-cats")
    wait_for(lambda: [each["state"] for each in alerts()] == ["resolved"])


def test_a_sentence_is_read_whole_or_refused_and_no_filter_is_ignored(daemon, still):
    daemon.add("back-porch", still("cat"), tags=["outside"])
    daemon.add("sofa", still("cat"))
    wait_for(lambda: len(daemon.get("/search", q="a cat")["results"]) == 2)
    sentence, words = "Is there a cat on the back porch?", 'a cat, on "back-porch"'
    found = daemon.get("/search", q=sentence)
    assert found["understood"] == words
    assert [(each["stream"], each["match"]) for each in found["results"]] == [("back-porch", True)]
    assert daemon.post("/rules", name="sentence", query=sentence)["understood"] == words
    (alert,) = wait_for(lambda: daemon.get("/alerts", rule="sentence", since="1h")["alerts"])
    assert alert["stream"] == "back-porch"
    assert daemon.get("/alerts", rule="sentence", tag="outside", until="1h")["alerts"] == []
    past = "was there a cat on the back porch in the last hour"
    (hit,) = wait_for(lambda: daemon.get("/history", q=past)["results"])
    assert hit["stream"] == "back-porch"
    assert daemon.get("/history", q="a cat last week")["results"] == []

    for path, asked, cause in [
        ("/search", {"q": "a person who is not my husband"}, "who somebody is"),
        ("/search", {"q": "a cat yesterday"}, "streamd history"),
        ("/search", {"q": "a cat", "tag": "outsde"}, "no stream has the tag"),
        ("/search", {"q": "a cat", "stream": "sfoa"}, "no stream named"),
        ("/history", {"q": "a cat", "streams": "sofa"}, "did you mean 'stream'"),
        ("/alerts", {"rule": "sentense"}, "no rule named"),
    ]:
        refusal = daemon.api.get(path, params=asked)
        assert (refusal.is_client_error, cause in refusal.text) == (True, True), refusal.text
