"""A stream or a rule that is renamed keeps all that it had."""

import pytest

from streamd.errors import ConflictError
from streamd.records.registered import Registered
from streamd.records.rules import Rule
from streamd.records.streams import Stream
from streamd.registry.renaming import rename_rule, rename_stream
from tests.support.waiting import wait_for

ODD = 'Bob\'s "döner" \\ 100%'


@pytest.mark.parametrize(
    ("rename", "old", "new", "cause"),
    [
        (rename_stream, "yard", "hall", "exists already"),
        (rename_stream, "hall", "lobby", "the config names the stream 'hall'.*or force it$"),
        (rename_stream, "yard", "garden", "the query of the rule 'busier'.*or force it$"),
        (rename_rule, "cats", "pets", "the query of the rule 'no cats'.*or force it$"),
    ],
)
def test_a_name_that_is_taken_or_written_elsewhere_is_refused(rename, old, new, cause):
    queries = {"cats": "a cat", "no cats": "NOT taught:cats", "busier": "more people than yard"}
    registered = Registered(
        streams={
            "yard": Stream(name="yard", url="/a.mp4"),
            "hall": Stream(name="hall", url="/a.mp4", origin="config"),
        },
        rules={name: Rule(name=name, query=query) for name, query in queries.items()},
    )
    with pytest.raises(ConflictError, match=cause):
        rename(registered.draft(), old, new, force=False)
    if "force" in cause:
        rename(registered, old, new, force=True)
        assert new in registered.streams | registered.rules


def test_the_past_follows_the_new_names_and_the_old_ones_are_free(daemon, still):
    def alerts(**asked):
        return {each["id"]: each for each in daemon.get("/alerts", **asked)["alerts"]}

    daemon.add("cam-3", still("cat"), zones=[{"name": "door", "box": [0, 0, 0.5, 1]}])
    daemon.post("/rules", name="rule-3", query="a cat", streams=["cam-3"])
    (first,) = wait_for(lambda: [key for key, it in alerts(rule="rule-3").items() if it["picture"]])
    daemon.api.post("/rules/rule-3/answers", params={"verdict": "right", "alert": first})
    silence = daemon.post("/silences", rules=["rule-3"], streams=["cam-3"], for_seconds=600)
    (seen,) = daemon.get("/history", q="a cat", stream="cam-3")["results"]

    assert daemon.cli("edit", "cam-3", "--name", ODD).returncode == 0
    daemon.api.patch("/rules/rule-3", json={"name": "mousers"}).raise_for_status()

    wait_for(lambda: alerts(rule="mousers", stream=ODD, state="resolved").get(first))
    (again,) = wait_for(lambda: alerts(rule="mousers", stream=ODD, state="firing")).values()
    assert again["silenced"]
    assert alerts(rule="mousers")[first]["stream"] == ODD
    assert daemon.api.get(f"/alerts/{first}/picture").status_code == 200
    for asked in {"stream": "cam-3"}, {"rule": "rule-3"}:
        assert first not in daemon.api.get("/alerts", params=asked).text
    assert daemon.get("/rules/mousers")["streams"] == [ODD]
    assert [each["stream"] for each in daemon.get("/rules/mousers/answers")["answers"]] == [ODD]
    (stream,) = daemon.get("/streams")["streams"]
    assert (stream["name"], stream["zones"][0]["name"]) == (ODD, "door")
    found = daemon.get("/history", q="a cat", stream=ODD)["results"]
    assert seen["started_at"] in [each["started_at"] for each in found]
    assert "cam-3" not in daemon.get("/history/usage")["removed"]
    daemon.api.delete(f"/silences/{silence['id']}").raise_for_status()


def test_a_renamed_rule_keeps_its_cool_down(daemon, still):
    def states(rule):
        return [each["state"] for each in daemon.get("/alerts", rule=rule)["alerts"]]

    daemon.add("sill", still("cat"))
    daemon.post("/rules", name="once", query="a cat", cooldown_seconds=3600)
    wait_for(lambda: states("once"))
    daemon.api.patch("/rules/once", json={"name": "hourly"}).raise_for_status()
    daemon.post("/rules", name="witness", query="a cat", for_seconds=3)
    wait_for(lambda: states("witness"))
    assert states("hourly") == ["resolved"]
