from contextlib import closing

import pytest

from tests.dashboard.browser import Tab, chromium


# Playwright keeps an event loop running, which would break other modules' `asyncio.run`.
@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def tab(browser, daemon):
    """Every test also shows that the console stays clean, and that no other host is asked."""
    with closing(Tab(browser, daemon)) as tab:
        yield tab
    assert tab.complaints == []
    assert all(url.startswith((daemon.url, "blob:", "data:")) for url in tab.requests)


@pytest.fixture
def porch_and_pad(daemon, still):
    daemon.add("porch", still("cat"), tags=["home"])
    daemon.add("pad", still("rocket"))
    for name in ("porch", "pad"):
        daemon.wait_until(name)
