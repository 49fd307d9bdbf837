from functools import partial

import pytest

from tests.recording.filming import Filming, write_counter
from tests.store.conftest import ask, client, url

__all__ = ["ask", "client", "url"]


@pytest.fixture
def filming(tmp_path, monkeypatch):
    return partial(Filming, tmp_path, monkeypatch)


@pytest.fixture(scope="session")
def counter(tmp_path_factory):
    return write_counter(tmp_path_factory.mktemp("counter") / "a.mp4", 40)
