"""What becomes of a stream that is taken out of the config."""

import pytest
from streamd.server.configured import Configured

from streamd.records.streams import Stream
from streamd.settings import load_settings
from streamd.store import keys
from streamd.store.catalog import Catalog
from tests.support.redis import led_by_a_server


@pytest.fixture
def start(client, ask, url, tmp_path):
    """Starts with a config of these streams, or with none. Gives the names of all streams."""

    def start(names=None):
        (config := tmp_path / "streamd.yaml").touch()
        listed = [{"name": name, "url": "/a.mp4"} for name in names or ""]
        settings = load_settings(None if names is None else config, streams=listed or None)
        streams = [Stream(**each, origin="config") for each in listed]
        ask(lambda each: Configured(settings, Catalog(each), url).apply_streams(streams))
        return b"".join(sorted(client.hkeys(keys.STREAMS))).decode()

    assert start("axy") == "abxy"
    return start


def test_it_goes_in_a_rolling_restart(client, start):
    with led_by_a_server(client):
        assert start("x") == "abx"


def test_a_config_that_lists_nothing_removes_it_only_once_the_other_server_is_dead(client, start):
    with led_by_a_server(client):
        assert start("") == "abxy"
    assert start("") == "ab"


def test_a_start_with_the_config_forgotten_removes_nothing(start):
    assert start() == "abxy"
