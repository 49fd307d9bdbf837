"""The store's atomic steps, against a real Redis."""

import asyncio
from datetime import UTC, datetime

import pytest

from streamd.daemon.private_redis import PrivateRedis
from streamd.errors import ConflictError, UnavailableError
from streamd.records.alerts import Alert
from streamd.records.streams import Status, Stream
from streamd.settings import Settings
from streamd.store import keys
from streamd.store.alert_log import AlertLog
from streamd.store.catalog import Catalog, adopt_pipeline
from streamd.store.connection import connect, connect_async
from streamd.store.feed import Feed
from streamd.store.holdings import Holdings
from streamd.store.wire import Report
from tests.support.toys import seen

PIPELINE = Settings().pipeline


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    redis = PrivateRedis(tmp_path_factory.mktemp("a-long-folder-name-" * 5))
    redis.start()
    yield redis.url
    redis.stop()


@pytest.fixture
def ask(url):
    """Runs one coroutine with an asynchronous client."""

    async def run(step):
        async with connect_async(url) as client:
            return await step(client)

    return lambda step: asyncio.run(run(step))


@pytest.fixture
def client(url, ask):
    client = connect(url)
    adopt_pipeline(client, PIPELINE)
    for name in "ab":
        stream = Stream(name=name, url="/a.mp4")
        ask(lambda each, stream=stream: Catalog(each).streams.put(stream, "new"))
    yield client
    client.flushall()


def publish(holdings, time, first, concepts=()):
    return holdings.publish(Report(seen("a", time, first), {}, holdings.worker), concepts, depth=3)


def test_a_stream_belongs_to_one_worker(client):
    one, two = Holdings(client, "one", PIPELINE), Holdings(client, "two", PIPELINE)
    assert one.hold([], ["a", "b"], most=1) == {"a"}
    assert two.hold([], ["a", "b", "unregistered"], most=3) == {"b"}


def test_a_worker_carries_on_when_redis_comes_back_empty(client, ask):
    client.flushall()
    ask(lambda each: Catalog(each).streams.put(Stream(name="c", url="/c.mp4"), "new"))
    assert Holdings(client, "one", PIPELINE).hold([], ["c"], 1) == {"c"}
    assert int(client.get(keys.FORMAT)) == keys.FORMAT_VERSION


def test_a_worker_that_lost_its_lease_can_write_nothing(client):
    one, two = Holdings(client, "one", PIPELINE), Holdings(client, "two", PIPELINE)
    one.hold([], ["a"], 1)
    assert publish(one, 0, 0.5)
    client.delete(keys.lease("a"))
    two.hold([], ["a"], 1)
    assert not publish(one, 2, 0.5)
    assert not one.report("a", Status(state="live"))
    assert one.hold(["a"], [], 1) == set()


def test_the_next_worker_finds_the_memory_where_the_last_left_it(client):
    one = Holdings(client, "one", PIPELINE)
    one.hold([], ["a"], 1)
    publish(one, 7.0, 0.5, [({"cat": 0.25}, 4)])
    remembered = Holdings(client, "two", PIPELINE).recall("a")
    assert (remembered.time, remembered.concepts) == (7.0, [[{"cat": 0.25}, 4]])


def test_a_quiet_hour_does_not_push_out_the_last_encoding(client, ask):
    one = Holdings(client, "one", PIPELINE)
    one.hold([], ["a"], 1)
    assert not publish(one, 0, None)
    for time in range(50):
        assert publish(one, time, 0.5 if time == 0 else None)
    first, last = (each.sample for each in ask(lambda each: Feed(each).recent(["a"])))
    assert (first.encoding.embedding[0], last.time, last.encoding) == (0.5, 49, None)


def test_two_models_embeddings_are_never_mixed(client, ask):
    one = Holdings(client, "one", PIPELINE)
    one.hold([], ["a"], 1)
    publish(one, 0, 0.5)
    other = PIPELINE.model_copy(update={"model": "another"})
    ask(lambda each: AlertLog(each, "server").lead())
    with pytest.raises(ConflictError, match="different model"):
        adopt_pipeline(client, other)
    client.delete(keys.SCHEDULER_LEASE)
    adopt_pipeline(client, other)
    assert ask(lambda each: Feed(each).recent(["a"])) == []
    assert one.hold(["a"], [], 1) == set()
    assert not publish(one, 2, 0.5)
    assert list(one.streams()) != []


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
