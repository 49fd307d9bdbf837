"""The machine's own Firefox. Playwright drives only its own build, so this uses Marionette."""

import shutil
from contextlib import contextmanager
from urllib.parse import urlencode

import pytest
from marionette_driver.marionette import Marionette

from tests.support.daemon import TOKEN
from tests.support.waiting import free_port


class FirefoxTab:
    """As much of `Tab` as the playback tests use."""

    def __init__(self, driver, daemon):
        self._driver, self._daemon = driver, daemon

    def open(self, **address):
        self._driver.navigate(f"{self._daemon.url}/?{urlencode({'token': TOKEN} | address)}")

    def evaluate(self, function, argument=None):
        script = f"return ({function})(arguments[0])"
        return self._driver.execute_script(script, [argument], sandbox=None)

    def close(self):
        self._driver.navigate("about:blank")


@contextmanager
def firefox(folder):
    if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("Firefox is not installed")
    driver = Marionette(
        bin=program,
        port=free_port(),
        headless=True,
        workspace=str(folder),
        gecko_log=str(folder / "gecko.log"),
    )
    try:
        driver.start_session()
        yield driver
    finally:
        driver.cleanup()
