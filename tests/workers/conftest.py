from types import SimpleNamespace

import pytest

from tests.support.web import web_server


@pytest.fixture
def site(tmp_path):
    routes = {}
    with web_server(tmp_path, routes=routes) as url:
        yield SimpleNamespace(url=url, routes=routes, folder=tmp_path)
