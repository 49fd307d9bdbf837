"""What tests of descriptions, examples and answers share."""

from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path


def photo(name):
    return Path(str(files("streamd.demo") / "photos" / f"{name}.jpg"))


@contextmanager
def tidied(daemon):
    """Leaves no concept or example in the daemon."""
    try:
        yield daemon
    finally:
        for _ in range(2):  # A rule that another uses goes in the second round.
            daemon.clear()
        for name in daemon.get("/concepts")["concepts"]:
            daemon.api.delete(f"/concepts/{name}").raise_for_status()
        for each in daemon.get("/examples")["examples"]:
            daemon.api.delete(f"/examples/{each['id']}").raise_for_status()
