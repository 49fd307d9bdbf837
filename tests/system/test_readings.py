"""A stored rule keeps its meaning through an upgrade, until its query is saved again."""

import json

from streamd.backup import restore, save
from streamd.settings import Settings
from streamd.store import keys
from tests.support.daemon import Daemon
from tests.support.videos import write_video
from tests.support.waiting import wait_for

BARE, DOOR = "a cat without a hat", "someone at the door"
RULES = [
    {"name": "bare", "query": BARE},
    {"name": "door", "query": DOOR, "origin": "config"},
    {"name": "moved", "query": DOOR, "origin": "config"},
    # No release read it so, but this way the alerts tell which reading runs.
    {"name": "pet", "query": "a rocket", "reading": {"seen": "a cat"}},
]
CONFIG = {"rules": [{"name": "door", "query": DOOR}, {"name": "moved", "query": f"{DOOR}!"}]}


def restore_format_2(folder):
    old = Settings(data_dir=folder / "old")
    old.data_dir.mkdir()
    with save.store_of(old, start=True) as client:
        client.set(keys.FORMAT, 2)
        client.hset(keys.RULES, mapping={rule["name"]: json.dumps(rule) for rule in RULES})
        save.save(save.pieces(old, client), folder / "backup.zip")
    restore.restore(Settings(data_dir=folder / "data"), folder / "backup.zip", replace=False)


def test_a_restored_rule_keeps_its_reading_until_its_query_is_saved_again(tmp_path):
    restore_format_2(tmp_path)
    (config := tmp_path / "streamd.yaml").write_text(json.dumps(CONFIG))
    with Daemon(tmp_path, "--config", config) as daemon:

        def noted():
            return [rule["name"] for rule in daemon.get("/rules")["rules"] if rule["note"]]

        def firing(rule):
            return daemon.get("/alerts", rule=rule, state="firing")["alerts"]

        def parts(query):
            return [each["query"] for each in daemon.get("/search", q=query)["results"][0]["parts"]]

        def change(name, fields):
            daemon.api.patch(f"/rules/{name}", json=fields).raise_for_status()

        assert noted() == ["bare", "door", "pet"]
        bare = daemon.get("/rules/bare")
        assert bare["note"] == (
            "This rule is read as when it was saved: a cat, and no sign of a hat. It would now "
            "be read as a cat without a hat. Save its query again to take that up."
        )
        assert f"bare: {bare['note']}" in daemon.cli("rule", "ls").stdout

        daemon.add("porch", write_video(tmp_path / "cat.mp4", [("cat", 4)], keyframe_seconds=1))
        (alert,) = wait_for(lambda: firing("pet"))
        wait_for(lambda: daemon.get(f"/alerts/{alert['id']}")["picture"])
        assert daemon.get(f"/alerts/{alert['id']}/where")["places"][0]["box"]
        assert parts("taught:bare") == ["cat (taught:bare)", "a hat (taught:bare)"]

        for paused in True, False:
            change("bare", {"paused": paused})
        assert daemon.post("/rules", **bare | {"name": "copy"})["note"] is None
        assert noted() == ["bare", "door", "pet"]
        wait_for(lambda: firing("copy"))

        change("bare", bare)
        change("pet", {"query": "a rocket"})
        assert noted() == ["door"]
        wait_for(lambda: not firing("pet"))
        change("door", {"kind": "down"})
        assert not noted()
    assert "Traceback" not in daemon.log
