import pytest
from anyio.from_thread import start_blocking_portal

from streamd.store.catalog import Catalog
from streamd.store.connection import connect, connect_async
from tests.support.redis import private_redis


@pytest.fixture(scope="session")
def registry_url(tmp_path_factory):
    with private_redis(tmp_path_factory.mktemp("registry")) as url:
        yield url


@pytest.fixture
def client(registry_url):
    with connect(registry_url) as client:
        client.flushall()
        yield client


@pytest.fixture
def call():
    """Runs a coroutine function, on one loop for the whole test."""
    with start_blocking_portal() as portal:
        yield portal.call


@pytest.fixture
def catalogs(registry_url, client, call):
    """Of two servers."""
    clients = [connect_async(registry_url) for _ in range(2)]
    yield list(map(Catalog, clients))
    for each in clients:
        call(each.aclose)


@pytest.fixture
def catalog(catalogs):
    return catalogs[0]
