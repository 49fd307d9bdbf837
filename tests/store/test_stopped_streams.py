"""What the scheduler learns from the store of a stream that has stopped."""

from streamd.alerts.health import unwell_streams
from streamd.records.streams import Stream
from streamd.store.assignments import Assignments
from streamd.store.catalog import Catalog
from streamd.store.events import Change, EventLog
from streamd.store.fleet import Fleet
from tests.support.catalog import put


def test_a_stream_that_leaves_its_worker_is_down_even_if_it_had_no_status_yet(client, ask):
    assignments = Assignments(client)
    for worker in ("one", None):
        assignments.holders([])
        assignments.move({"a": worker})
    assert ask(lambda each: EventLog(each).read())[-1] == Change("down", "a")


def test_a_stream_that_was_set_aside_is_down_and_a_paused_one_is_not(client, ask):
    async def check(each):
        await put(Catalog(each), "streams", Stream(name="b", url="/a.mp4", paused=True))
        streams = list((await Catalog(each).read()).streams.values())
        return await unwell_streams(Fleet(each), streams, ranked=())

    assert [Assignments(client).count_crash("a") for _ in range(2)] == [False, True]
    assert {name: each[0] for name, each in ask(check).items()} == {"a": "down", "b": "paused"}
