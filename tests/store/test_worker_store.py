"""The store's atomic steps, against a real Redis."""

import asyncio
from datetime import UTC, datetime

import pytest

from streamd.errors import ConflictError, UnavailableError
from streamd.records.alerts import Alert
from streamd.records.streams import Status, Stream
from streamd.records.workers import WorkerInfo
from streamd.settings import Settings
from streamd.store import keys
from streamd.store.alert_log import AlertLog
from streamd.store.assignments import Assignments
from streamd.store.catalog import Catalog
from streamd.store.connection import connect
from streamd.store.events import EventLog
from streamd.store.fleet import Fleet
from streamd.store.pipeline import adopt_pipeline
from streamd.store.reports import Report
from streamd.store.worker_store import WorkerStore
from tests.support.catalog import put, remove
from tests.support.redis import led_by_a_server
from tests.support.toys import seen

PIPELINE = Settings().pipeline


def info(name):
    return WorkerInfo(name=name, device="cpu", precision="fp32", streams=0)


def join(client, name, *streams):
    """A worker with a lease, to which these streams have been moved."""
    worker_store, assignments = WorkerStore(client, name, PIPELINE), Assignments(client)
    worker_store.renew(info(name))
    assignments.holders([])
    assignments.move(dict.fromkeys(streams, name))
    return worker_store


def publish(worker_store, time, first, concepts=()):
    return worker_store.publish(
        Report(seen("a", time, first), {}, worker_store.worker), concepts, depth=3
    )


def test_a_stream_belongs_to_one_worker(client):
    one, two = join(client, "one", "a", "b"), join(client, "two", "b", "unregistered")
    assert (one.share(), two.share()) == (["a"], ["b"])


def test_a_plan_that_is_out_of_date_moves_nothing(client):
    join(client, "one", "a")
    paused = Assignments(client)
    assert paused.holders([info("one")]) == {"a": "one"}
    two = join(client, "two", "a")
    paused.move({"a": "three"})
    assert two.share() == ["a"]


def test_a_worker_carries_on_when_redis_comes_back_empty(client, ask):
    client.flushall()
    ask(lambda each: put(Catalog(each), "streams", Stream(name="b", url="/b.mp4")))
    assert join(client, "one", "b").report("b", Status(state="live"))
    assert int(client.get(keys.FORMAT)) == keys.FORMAT_VERSION


def test_a_worker_can_write_nothing_without_its_lease_or_for_a_stream_that_has_moved(client):
    one = join(client, "one", "a")
    assert publish(one, 0, 0.5)
    client.delete(keys.worker("one"))
    assert not publish(one, 2, 0.5)
    assert [one.renew(info("one")), one.renew(info("one"))] == [False, True]
    assert publish(one, 2, 0.5)
    join(client, "two", "a")
    assert not publish(one, 4, 0.5)
    assert not one.report("a", Status(state="live"))


def test_a_worker_that_retires_leaves_its_streams_free(client):
    join(client, "one", "a").retire()
    assert (Assignments(client).workers(), Assignments(client).holders([])) == ([], {})


@pytest.mark.parametrize("milliseconds_left", [3_000, 3_600_000], ids=["late", "clock set back"])
def test_a_worker_that_has_hung_up_is_not_waited_for(client, milliseconds_left):
    with client.pubsub() as listening:
        listening.subscribe(keys.inbox("slow"))
        listening.get_message(timeout=60)
        for name in ("slow", "killed"):
            join(client, name)
        for name in ("slow", "killed"):
            client.pexpire(keys.worker(name), milliseconds_left)
        assert [each.name for each in Assignments(client).workers()] == ["slow"]
    join(client, "another")
    assert client.pttl(keys.worker("killed")) <= keys.LEASE_MILLISECONDS


def test_a_second_crash_sets_a_stream_aside_until_it_is_resumed_or_removed(client, ask):
    def status():
        async def of_first(each):
            return (await Fleet(each).statuses([(await Catalog(each).read()).stream("a")]))[0]

        return ask(of_first)

    one, assignments = join(client, "one", "a", "b"), Assignments(client)
    assert [assignments.count_crash(name) for name in ("a", "b", "gone", "a")] == [False] * 3 + [
        True
    ]
    assert (one.share(), [each.name for each in assignments.streams()]) == (["b"], ["b"])
    assert (status().state, "crashed a worker" in status().reason) == ("down", True)

    ask(lambda each: put(Catalog(each), "streams", Stream(name="a", url="/a.mp4")))
    ask(lambda each: put(Catalog(each), "streams", Stream(name="a", url="/a.mp4", paused=True)))
    assert status().state == "paused"

    ask(lambda each: remove(Catalog(each), "streams", "b"))
    ask(lambda each: put(Catalog(each), "streams", Stream(name="b", url="/a.mp4")))
    assert not assignments.count_crash("b")


def test_the_next_worker_finds_the_memory_where_the_last_left_it(client):
    one = join(client, "one", "a")
    publish(one, 7.0, 0.5, [({"cat": 0.25}, 4)])
    remembered = WorkerStore(client, "two", PIPELINE).recall("a")
    assert (remembered.time, remembered.concepts) == (7.0, [[{"cat": 0.25}, 4]])


def test_a_quiet_hour_does_not_push_out_the_last_encoding(client, ask):
    one = join(client, "one", "a")
    assert not publish(one, 0, None)
    for time in range(50):
        assert publish(one, time, 0.5 if time == 0 else None)
    first, last = (each.sample for each in ask(lambda each: EventLog(each).recent(["a"])))
    assert (first.encoding.embedding[0], last.time, last.encoding) == (0.5, 49, None)


def test_two_models_embeddings_are_never_mixed(client, ask):
    one = join(client, "one", "a")
    publish(one, 0, 0.5)
    other = PIPELINE.model_copy(update={"model": "another"})
    with led_by_a_server(client), pytest.raises(ConflictError, match="different model"):
        adopt_pipeline(client, other)
    adopt_pipeline(client, other)
    assert ask(lambda each: EventLog(each).recent(["a"])) == []
    assert not one.renew(info("one"))
    assert not publish(one, 2, 0.5)
    assert Assignments(client).streams() != []


def test_only_the_leading_scheduler_writes_alerts_and_a_retry_adds_nothing(client, ask):
    now = datetime.now(UTC)
    alert = Alert(id="1", rule="r", query="q", stream="a", state="firing", score=1, started_at=now)

    async def story(each):
        leader, other = AlertLog(each, "leader"), AlertLog(each, "other")
        assert [await log.lead() for log in (leader, other, leader)] == ["taken", "other", "kept"]
        assert [await log.write([alert]) for log in (other, leader, leader)] == [False, True, True]
        assert [event.alert for event in await other.events_after("0")] == [alert]
        assert await other.open() == [alert]

        await each.delete(keys.SCHEDULER_LEASE)
        assert await leader.lead() == "kept"
        both = [alert, alert.model_copy(update={"state": "resolved"})]
        assert [await leader.write(both), await leader.write(both)] == [True, True]
        assert [event.alert for event in await other.events_after("0")] == both

        await each.delete(keys.SCHEDULER_LEASE)
        assert await other.lead() == "taken"
        assert not await leader.write([alert])

    ask(story)


def test_the_format_is_stamped_and_a_newer_one_is_left_alone(client, url):
    assert int(client.get(keys.FORMAT)) == keys.FORMAT_VERSION
    client.set(keys.FORMAT, keys.FORMAT_VERSION + 1)
    with pytest.raises(UnavailableError, match="newer streamd"):
        connect(url)


def test_a_task_that_is_using_redis_can_always_be_cancelled(client, ask):
    async def story(each):
        async def ping_for_ever():
            while True:
                await each.ping()

        for turns in range(40):
            task = asyncio.create_task(ping_for_ever())
            await each.ping()
            for _ in range(turns):
                await asyncio.sleep(0)
            task.cancel()
            await asyncio.wait([task], timeout=5)
            assert task.cancelled()
        assert await each.echo("mine") == b"mine"

    ask(story)
