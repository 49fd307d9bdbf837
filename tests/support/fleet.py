"""Workers as processes, and what must hold of a daemon whatever is done to it."""

import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing, contextmanager

import psutil

from streamd.store import keys
from streamd.store.connection import connect
from streamd.store.reports import unpack_report
from tests.support.daemon import STREAMD, environment
from tests.support.waiting import wait_for


class Worker:
    def __init__(self, folder, url, *arguments, launcher=()):
        folder.mkdir()
        self._log = folder / "log"
        options = ["--device", "cpu", "--cores", "1", "--data-dir", folder, *arguments]
        with self._log.open("wb") as log:
            self.process = subprocess.Popen(
                [*launcher, *STREAMD, "worker", *options],
                env=environment(folder, STREAMD_REDIS=url),
                stdout=log,
                stderr=log,
            )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    @property
    def log(self):
        return self._log.read_text()

    @property
    def name(self):
        wait_for(lambda: " uses cpu" in self.log, 300, "a worker to start")
        return self.log.partition(" uses cpu")[0].split()[-1]


def start_together(stack, daemons):
    """In the order in which they became ready."""
    with ThreadPoolExecutor() as threads:
        starts = [threads.submit(stack.enter_context, each) for each in daemons]
        return [each.result() for each in as_completed(starts)]


@contextmanager
def paused(*processes):
    for process in processes:
        process.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        for process in processes:
            process.send_signal(signal.SIGCONT)


def child(daemon, word):
    return next(each for each in daemon.children() if word in " ".join(each.cmdline()))


def is_alive(process):
    return process.is_running() and process.status() != psutil.STATUS_ZOMBIE


def private_url(daemon):
    wait_for(lambda: "unix://" in daemon.log)
    return [word for word in daemon.log.split() if word.startswith("unix://")][-1]


def listed(daemon, kind):
    """Nothing while the daemon cannot answer."""
    response = daemon.api.get(f"/{kind}")
    return response.json()[kind] if response.is_success else []


def readiness(daemon):
    return daemon.api.get(f"{daemon.url}/readyz")


def wait_until_live(daemon, count, condition=lambda holders: True):
    """Each stream's worker, once so many are live and the condition holds of that."""

    def holders():
        streams = listed(daemon, "streams")
        found = {each["name"]: each["worker"] for each in streams if each["state"] == "live"}
        return len(found) == count and condition(found) and found

    return wait_for(holders, 180, f"{count} streams to be live")


def firing(daemon, count):
    """The ids of all alerts, once so many are firing on streams that have had fresh looks."""

    def looks():
        return {each["name"]: each["last_look_at"] for each in listed(daemon, "streams")}

    def ids():
        alerts = listed(daemon, "alerts")
        fresh = [each for each in alerts if each["state"] == "firing" and not each["stale"]]
        return len(fresh) >= count and {each["id"]: each["stream"] for each in alerts}

    before = wait_for(looks)
    for stream in set(wait_for(ids, 180, f"{count} alerts").values()):
        wait_for(lambda stream=stream: looks().get(stream) not in (None, before.get(stream)))
    return set(wait_for(ids))


def watch_cats(daemon, cat):
    """Two streams, and the ids of the alerts that they raise."""
    for number in range(2):
        daemon.add(f"cat-{number}", cat)
    daemon.post("/rules", name="cats", query="a cat")
    return firing(daemon, 2)


def samples(url):
    """Every sample in the log. It checks that no worker wrote for a stream that another held."""
    found, writers, times = [], {}, {}
    with closing(connect(url)) as client:
        for _, event in client.xrange(keys.EVENTS):
            if stream := event.get(b"down"):
                writers.pop(stream.decode(), None)
            elif b"sample" in event:
                found.append(report := unpack_report(event[b"sample"]))
                sample = report.sample
                assert writers.setdefault(sample.stream, report.worker) == report.worker
                assert sample.time >= times.get(sample.stream, 0), "the stream's clock went back"
                times[sample.stream] = sample.time
    return found
