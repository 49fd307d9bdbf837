"""Descriptions, examples and answers on a running daemon, by API and by command."""

import asyncio
import json
from datetime import UTC, datetime

import pytest

from streamd.client import Client
from streamd.core.example_views import ExampleViews
from streamd.core.views import Box
from streamd.model.weights import DEFAULT_MODEL
from streamd.records.teaching import Example
from streamd.store.catalog import Catalog
from streamd.store.connection import connect_async
from streamd.store.encodings import ExampleEncodings
from tests.support.catalog import put
from tests.support.daemon import TOKEN
from tests.support.lessons import LEFT, RIGHT, collage, film, jpeg, photo, tidied
from tests.support.toys import seen
from tests.support.videos import write_video
from tests.support.waiting import wait_for


@pytest.fixture
def pets(daemon, still):
    """A cat on the porch, and a rocket on the pad."""
    for stream, name in ("porch", "cat"), ("pad", "rocket"):
        daemon.add(stream, still(name))
    wait_for(lambda: len(daemon.get("/search", q="a cat")["results"]) == 2)
    with tidied(daemon):
        yield daemon


def matches(daemon, query):
    return [each["stream"] for each in daemon.get("/search", q=query)["results"] if each["match"]]


def firing(daemon, rule):
    return daemon.get("/alerts", rule=rule, state="firing")["alerts"]


def post(daemon, path, content=None, **parameters):
    return daemon.api.post(path, content=content, params=parameters)


def refusal(response, status):
    assert response.status_code == status, response.text
    return response.json()["error"]


def test_rules_zaps_and_watches_follow_a_description(pets):
    pets.post("/concepts", name="Quarry", description="a cat, whiskers, striped fur, no rocket")
    assert matches(pets, "quarry AND NOT a rocket") == ["porch"]
    pets.post("/rules", name="hunt", query="quarry")
    with pets.websocket() as zap, pets.websocket() as watch:
        zap.send(op="zap", id=1, query="quarry")
        watch.send(op="watch", id=1, query="quarry")
        zap.expect(stream="porch", match=True)
        watch.expect(stream="porch", state="firing")
        wait_for(lambda: firing(pets, "hunt"))

        again = "concept", "add", "Quarry", "a red rocket - red + white"
        assert "the rule 'hunt'" in pets.cli(*again).stderr
        assert pets.cli(*again, "--force").returncode == 0
        zap.expect(stream="pad", match=True)
        watch.expect(stream="porch", state="resolved")
    wait_for(lambda: [each["stream"] for each in firing(pets, "hunt")] == ["pad"])
    assert "Quarry: a red rocket" in pets.cli("concept", "ls").stdout
    assert "the rule 'hunt'" in refusal(pets.api.delete("/concepts/Quarry"), 409)
    twin = {"name": "the quarry", "description": "a cat"}
    assert "'Quarry'" in refusal(pets.api.post("/concepts", json=twin), 409)


def test_an_example_finds_its_like_alone_with_words_and_from_a_stream(pets):
    term = pets.cli("example", "add", photo("cat")).stdout.strip()
    assert post(pets, "/examples", photo("cat").read_bytes()).json()["term"] == term
    assert matches(pets, term) == matches(pets, f"{term} a pet") == ["porch"]
    assert matches(pets, f"{term} - a cat + a rocket") != ["porch"]
    seen = post(pets, "/examples", stream="pad").json()
    assert matches(pets, seen["term"]) == ["pad"]
    assert pets.api.get(f"/examples/{seen['id']}/picture").content.startswith(b"\xff\xd8")

    pets.post("/rules", name="again", query=seen["term"])
    assert "the rule 'again'" in refusal(pets.api.delete(f"/examples/{seen['id']}"), 409)
    assert pets.cli("example", "rm", term).returncode == 0
    assert "no example" in refusal(pets.api.get("/search", params={"q": term}), 422)
    assert "no picture" in refusal(post(pets, "/examples", b"name,url\n"), 422)
    assert "name one" in refusal(post(pets, "/examples"), 422)
    assert len(pets.get("/examples")["examples"]) == 1


def test_an_example_that_only_another_model_saw_is_encoded_again(pets):
    async def as_another_server_left_it():
        redis = connect_async(f"unix://{next((pets.folder / 'data').rglob('redis.sock'))}")
        store = ExampleEncodings(redis, f"not {DEFAULT_MODEL}")
        await store.put({"0ld": ExampleViews(seen("a", 0, 0.5).encoding)})
        await put(Catalog(redis), "examples", Example(id="0ld", added_at=datetime.now(UTC)))
        await redis.aclose()

    folder = pets.folder / "data/evidence/examples"
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "0ld.jpg").write_bytes(photo("rocket").read_bytes())
    asyncio.run(as_another_server_left_it())
    wait_for(lambda: pets.api.get("/search", params={"q": "like:0ld"}).is_success)
    assert matches(pets, "like:0ld") == ["pad"]


def test_answers_change_their_own_rule_at_once_and_can_be_undone(pets):
    for name in ("mine", "other"):
        pets.post("/rules", name=name, query="a cat")
    (alert,) = wait_for(lambda: [each for each in firing(pets, "mine") if each["picture"]])
    (other,) = wait_for(lambda: firing(pets, "other"))

    post(pets, "/rules/mine/answers", verdict="right", stream="pad").raise_for_status()
    assert sorted(matches(pets, "taught:mine")) == ["pad", "porch"]
    wait_for(lambda: len(firing(pets, "mine")) == 2)
    assert alert["id"] in [each["id"] for each in firing(pets, "mine")]

    for verdict in ("right", "wrong"):
        assert pets.cli("teach", verdict, "mine", "--alert", alert["id"]).returncode == 0
    answers = pets.get("/rules/mine/answers")["answers"]
    assert [(each["stream"], each["shows"]) for each in answers] == [
        ("porch", False),
        ("pad", True),
    ]
    wait_for(lambda: [each["stream"] for each in firing(pets, "mine")] == ["pad"])
    assert [each["id"] for each in firing(pets, "other")] == [other["id"]]
    assert matches(pets, "a cat") == matches(pets, "taught:other") == ["porch"]
    stray = post(pets, "/rules/other/answers", verdict="wrong", alert=alert["id"])
    assert "of the rule 'mine'" in refusal(stray, 409)

    assert pets.cli("teach", "undo", "mine").returncode == 0
    assert sorted(matches(pets, "taught:mine")) == ["pad", "porch"]
    pets.api.patch("/rules/mine", json={"query": "a kitten"}).raise_for_status()
    assert [each["counts"] for each in pets.get("/rules/mine/answers")["answers"]] == [False]
    assert "pad" not in matches(pets, "taught:mine")

    pets.post("/rules", name="user", query="taught:mine AND a cat")
    assert "the rule 'user'" in refusal(pets.api.delete("/rules/mine"), 409)
    assert "itself" in refusal(pets.api.patch("/rules/mine", json={"query": "taught:user"}), 422)
    for name in ("user", "mine"):
        pets.api.delete(f"/rules/{name}").raise_for_status()
    assert pets.get("/lessons")["answers"] == []
    assert pets.api.get(f"/examples/{answers[1]['id']}/picture").status_code == 404


def test_a_right_alert_of_an_absence_says_that_the_thing_is_not_there(pets):
    # It must move, since a frozen picture shows no absence.
    pets.add("wall", write_video(pets.folder / "wall.mp4", [("bricks", 6)], pan=True))
    pets.post("/rules", name="gone", query="a cat", kind="absent", streams=["wall"])
    (alert,) = wait_for(lambda: [each for each in firing(pets, "gone") if each["picture"]])
    answer = post(pets, "/rules/gone/answers", verdict="right", alert=alert["id"]).json()
    assert (answer["verdict"], answer["shows"]) == ("right", False)


@pytest.mark.parametrize("history", [True, False])
def test_a_rule_asks_about_its_own_streams_until_all_is_answered(daemon, still, history, tmp_path):
    stream = f"asked-{history}"
    daemon.add(stream, still("coffee"), history=history)
    daemon.add("elsewhere", still("cat"))
    daemon.post("/rules", name="tea", query="a teapot", streams=[stream])

    def asked(**parameters):
        return daemon.get("/rules/tea/questions", limit=5, **parameters)["questions"]

    (question,) = wait_for(lambda: [each for each in asked() if bool(each["scene"]) == history])
    assert question["stream"] == stream
    assert asked(skip=question["scene"] or stream) == []
    printed = daemon.cli("teach", "ask", "tea", "--save", tmp_path, "--json").stdout
    (saved,) = tmp_path.glob("question-1.*")
    assert json.loads(printed)["questions"][0]["picture"] == str(saved)

    source = {"scene": question["scene"]} if history else {"stream": stream}
    post(daemon, "/rules/tea/answers", verdict="wrong", **source).raise_for_status()
    assert asked() == []


def test_a_description_takes_over_a_rules_word_only_by_force_and_can_be_undone(pets):
    pets.post("/rules", name="cats", query="a cat")
    wait_for(lambda: firing(pets, "cats"))
    cat = {"name": "cat", "description": "a rocket, white"}
    assert "the rule 'cats'" in refusal(pets.api.post("/concepts", json=cat), 409)
    assert matches(pets, "a cat") == ["porch"]
    pets.api.post("/concepts?force=true", json=cat).raise_for_status()
    assert matches(pets, "a cat") == ["pad"]
    assert pets.cli("concept", "rm", "cat", "--force").returncode == 0
    wait_for(lambda: [each["stream"] for each in firing(pets, "cats")] == ["porch"])


def test_a_thing_is_pointed_at_in_an_example_and_in_an_answer(pets, tmp_path):
    (file := tmp_path / "both.jpg").write_bytes(
        jpeg(collage("bricks", {LEFT: "cat", RIGHT: "rocket"}))
    )
    client = Client(pets.url, TOKEN)
    rocket = client.add_example(file.read_bytes(), RIGHT)
    assert (rocket.box, matches(pets, rocket.term)) == (list(RIGHT), ["pad"])
    cat = pets.cli("example", "add", file, "--box", "auto").stdout.strip()
    assert matches(pets, cat) == ["porch"]
    proposed = post(pets, "/proposals", file.read_bytes(), q="a rocket").json()["box"]
    assert Box(*RIGHT).holds(Box(*proposed).middle)

    pets.post("/rules", name="wild", query="a lynx", paused=True)
    printed = pets.cli("teach", "right", "wild", file, "--box", ",".join(map(str, LEFT))).stdout
    assert "for the thing at 0.05,0.3,0.4,0.75" in printed
    assert matches(pets, "taught:wild") == ["porch"]
    client.teach("wild", "right", file.read_bytes(), RIGHT)
    assert [each["box"] for each in pets.get("/rules/wild/answers")["answers"]] == [list(RIGHT)]
    assert "porch" not in matches(pets, "taught:wild")

    for box in ("0.5,0.5,0.1,0.9", "0,0,1", "0,0,2,2", "nan,0,1,1", "left", ""):
        assert "box: give auto" in refusal(post(pets, "/examples", stream="pad", box=box), 422)
    nothing = post(pets, "/examples", photo("bricks").read_bytes(), box="auto")
    assert "nothing to propose" in refusal(nothing, 409)
    assert post(pets, "/examples", stream="pad", box="0.9999,0.9999,1,1").status_code == 201


def test_one_wrong_covers_a_whole_pass_and_shows_on_its_alert(pets):
    """Each second of the pass is on another background, so that no one picture stands for it."""
    places = ("bricks", LEFT), ("grass", RIGHT), ("galaxies", LEFT)
    passing = [collage(ground, {box: "cat"}) for ground, box in places for _ in range(20)]
    pets.add("lane", film(pets.folder / "lane.mp4", passing + [collage("bricks", {})] * 90))
    pets.post("/rules", name="passers", query="a cat", streams=["lane"])

    def filmed():
        return [each for each in pets.get("/alerts", rule="passers")["alerts"] if each["clip"]]

    def matching():
        scores = (client.score(jpeg(each), "taught:passers") for each in passing[::20])
        return [each["taught:passers"] > 0.5 for each in scores]

    client, alert = Client(pets.url, TOKEN), wait_for(filmed)[-1]
    assert (alert["answer"], matching()) == (None, [True] * 3)
    answer = client.teach("passers", "wrong", alert=alert["id"])
    assert matching() == [False] * 3
    assert pets.get(f"/alerts/{alert['id']}")["answer"]["id"] == answer.id
    assert "answered wrong" in pets.cli("alert", "show", alert["id"]).stdout
    assert Box(*client.teach("passers", "wrong", box="auto", alert=alert["id"]).box).area < 0.5
    assert matching() == [False] * 3
    assert pets.cli("teach", "undo", "passers", "--alert", alert["id"]).returncode == 0
    assert (pets.get(f"/alerts/{alert['id']}")["answer"], matching()) == (None, [True] * 3)
