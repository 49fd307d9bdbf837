"""What the scheduler learns from the store of a stream that has stopped."""

from types import SimpleNamespace

from streamd.alerts.health import HealthCheck
from streamd.core.outages import OutageDetector
from streamd.records.rules import Rule
from streamd.records.streams import Stream
from streamd.store.assignments import Assignments
from streamd.store.catalog import Catalog
from streamd.store.events import Change, EventLog


def test_a_stream_that_leaves_its_worker_is_down_even_if_it_had_no_status_yet(client, ask):
    assignments = Assignments(client)
    for worker in ("one", None):
        assignments.holders([])
        assignments.move({"a": worker})
    assert ask(lambda each: EventLog(each).read())[-1] == Change("down", "a")


def test_a_down_rule_minds_a_stream_that_was_set_aside_but_not_a_paused_one(client, ask):
    async def check(each):
        await Catalog(each).streams.put(Stream(name="b", url="/a.mp4", paused=True), "any")
        health = HealthCheck(SimpleNamespace(covers=lambda *_: True), Catalog(each))
        await health.refresh()
        health.apply(SimpleNamespace(terms=Rule(name="cameras", kind="down")), outages)

    outages = OutageDetector("down", 0)
    assert [Assignments(client).count_crash("a") for _ in range(2)] == [False, True]
    ask(check)
    assert outages.spells.keys() == {"a"}
