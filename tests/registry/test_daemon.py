"""The registry behind a running daemon, by API and by command."""

from concurrent.futures import ThreadPoolExecutor


def test_a_pause_is_not_lost_to_a_new_query_that_is_being_read(daemon):
    daemon.post("/rules", name="both", query="a cat")
    with ThreadPoolExecutor() as pool:
        for query in "a red kite", "a green door", "a paper boat":
            daemon.api.patch("/rules/both", json={"paused": False})
            changes = {"query": query}, {"paused": True}
            answers = pool.map(lambda each: daemon.api.patch("/rules/both", json=each), changes)
            assert all(each.is_success for each in answers)
            rule = daemon.get("/rules/both")
            assert (rule["query"], rule["paused"]) == (query, True)


def test_a_rule_that_cannot_fire_says_so_everywhere(daemon, still):
    daemon.add("porch", still("cat"))
    daemon.post("/rules", name="lonely", query="a cat", streams=["porch"])
    assert "the rule 'lonely'" in daemon.cli("rm", "porch").stderr
    assert daemon.cli("rm", "porch", "--force").returncode == 0
    assert "no stream named 'porch'" in daemon.cli("rule", "ls").stdout
    assert "streamd_rules_faulty 1.0" in daemon.api.get(f"{daemon.url}/metrics").text
