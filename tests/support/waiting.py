import itertools
import os
import random
import socket
import time
from contextlib import suppress

# Below the ports that the system hands out, and apart for each test process: a server binds its
# port seconds after it is chosen, and again when it is restarted.
_FIRST_PORT = 12_000 + 1_000 * (int(os.environ.get("PYTEST_XDIST_WORKER", "gw0")[2:]) % 20)
_PORTS = itertools.cycle(
    random.SystemRandom().sample(range(_FIRST_PORT, _FIRST_PORT + 1_000), 1_000)
)


def wait_for(condition, seconds=60.0, what=None):
    """The condition's first true value. The limit is only there to end a test that hangs."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what or condition}"
        time.sleep(0.05)
    return value


def free_port():
    while True:
        with suppress(OSError), socket.create_server(("127.0.0.1", port := next(_PORTS))):
            return port


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
