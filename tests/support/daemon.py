"""A real `streamd serve`, as a process, with a home of its own."""

import json
import os
import signal
import subprocess
import sys
from contextlib import contextmanager

import httpx
import psutil
from websockets.sync.client import connect

from tests.support.waiting import free_port, wait_for

TOKEN = "a-token-for-tests"
STREAMD = [sys.executable, "-m", "streamd"]


def environment(folder, **variables):
    """Keeps a test from finding, or being found by, any other daemon."""
    inherited = {name: value for name, value in os.environ.items() if "STREAMD_" not in name}
    own = {"XDG_STATE_HOME": folder / "state", "STREAMD_MEDIA_DIRS": folder, **variables}
    return inherited | {name: str(value) for name, value in own.items() if value is not None}


def run(folder, *arguments, **variables):
    command = [*STREAMD, *map(str, arguments)]
    env = environment(folder, **variables)
    return subprocess.run(command, env=env, cwd=folder, capture_output=True, text=True, timeout=120)


class Subscriptions:
    def __init__(self, socket):
        self.socket = socket
        self.received = []

    def send(self, **request):
        self.socket.send(json.dumps(request))

    def expect(self, seconds=60, **wanted):
        """The next message with these fields. All that came are kept in `received`."""
        while True:
            self.received.append(message := json.loads(self.socket.recv(seconds)))
            if wanted.items() <= message.items():
                return message


class Daemon:
    """Files under `folder` may be streams."""

    def __init__(
        self, folder, *arguments, command="serve", host="127.0.0.1", launcher=(), **variables
    ):
        self.folder = folder
        self.port = free_port()
        self.url = f"http://{host}:{self.port}"
        self.log_path = folder / f"daemon-{self.port}.log"
        self.headers = {"Authorization": f"Bearer {TOKEN}"}
        self.api = httpx.Client(base_url=f"{self.url}/api/v1", headers=self.headers, timeout=90)
        self.process = None
        listen = ["--listen", f"{host}:{self.port}", "--data-dir", str(folder / "data")]
        self._command = [*launcher, *STREAMD, command, *listen, *map(str, arguments)]
        self._environment = environment(folder, **{"STREAMD_TOKEN": TOKEN, **variables})

    def __enter__(self):
        try:
            return self.start()
        except BaseException:
            self.stop()
            raise

    def __exit__(self, *_):
        self.stop()
        self.api.close()

    @property
    def log(self):
        return self.log_path.read_text()

    def start(self):
        with self.log_path.open("ab") as log:
            self.process = subprocess.Popen(
                self._command, env=self._environment, stdout=log, stderr=log, cwd=self.folder
            )
        wait_for(self._is_ready, 600, "the daemon to be ready")
        return self

    def stop(self):
        if self.process and self.process.poll() is None:
            family = [psutil.Process(self.process.pid), *self.children()]
            self.process.send_signal(signal.SIGINT)
            try:
                self.process.wait(60)
            except subprocess.TimeoutExpired:
                for process in filter(psutil.Process.is_running, family):
                    process.kill()
                raise

    def children(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    def cli(self, *arguments):
        """With neither STREAMD_URL nor STREAMD_TOKEN, as in a second terminal."""
        return run(self.folder, *arguments)

    @contextmanager
    def websocket(self, path="ws", **options):
        url = f"ws://127.0.0.1:{self.port}/api/v1/{path}"
        with connect(url, additional_headers=self.headers, **options) as socket:
            yield Subscriptions(socket)

    def get(self, path, **parameters):
        return self.api.get(path, params=parameters).raise_for_status().json()

    def post(self, path, **body):
        response = self.api.post(path, json=body)
        assert response.is_success, response.text
        return response.json()

    def add(self, name, url, **fields):
        return self.post("/streams", name=name, url=str(url), **fields)

    def wait_until(self, name, state="live"):
        def in_state():
            stream = self.get(f"/streams/{name}")
            return stream["state"] == state and stream

        return wait_for(in_state, what=f"{name} to be {state}")

    def clear(self):
        for kind in ("rules", "streams"):
            for each in self.get(f"/{kind}")[kind]:
                self.api.delete(f"/{kind}/{each['name']}")

    def _is_ready(self):
        assert self.process.poll() is None, self.log
        try:
            return self.api.get(f"{self.url}/readyz").is_success
        except httpx.TransportError:
            return False
