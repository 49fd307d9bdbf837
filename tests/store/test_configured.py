"""What becomes of a stream that is taken out of the config."""

import pytest

from streamd.records.streams import Stream
from streamd.server.configured import Configured
from streamd.settings import Settings
from streamd.store import keys
from streamd.store.catalog import Catalog
from tests.support.redis import led_by_a_server


@pytest.fixture
def start(client, ask, url):
    """Starts with a config of these streams, or with none. Gives the names of all streams."""

    def start(names=None):
        listed = [{"name": name, "url": "/a.mp4"} for name in names or ""]
        settings = Settings(streams=listed) if names else Settings()
        streams = [Stream(**each, origin="config") for each in listed]
        ask(lambda each: Configured(settings, Catalog(each), url).apply_streams(streams))
        return b"".join(sorted(client.hkeys(keys.STREAMS))).decode()

    assert start("axy") == "abxy"
    return start


def test_it_goes_in_a_rolling_restart(client, start):
    with led_by_a_server(client):
        assert start("x") == "abx"


def test_a_server_with_no_config_removes_it_only_once_the_other_is_dead(client, start):
    with led_by_a_server(client):
        assert start() == "abxy"
    assert start() == "ab"
