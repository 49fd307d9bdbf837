import asyncio

import pytest

from streamd.migration import migrate
from streamd.records.streams import Stream
from streamd.settings import Settings
from streamd.store.catalog import Catalog
from streamd.store.connection import connect, connect_async
from streamd.store.pipeline import adopt_pipeline
from tests.support.catalog import put
from tests.support.redis import private_redis


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    with private_redis(tmp_path_factory.mktemp("a-long-folder-name-" * 5)) as url:
        yield url


@pytest.fixture
def ask(url):
    """Runs one coroutine with an asynchronous client."""

    async def run(step):
        async with connect_async(url) as client:
            return await step(client)

    return lambda step: asyncio.run(run(step))


@pytest.fixture
def client(url, ask):
    """On a store with the streams a and b."""
    client = connect(url)
    migrate(client)
    adopt_pipeline(client, Settings().pipeline)
    for name in "ab":
        stream = Stream(name=name, url="/a.mp4")
        ask(lambda each, stream=stream: put(Catalog(each), "streams", stream))
    yield client
    client.flushall()
