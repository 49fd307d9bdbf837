"""How quickly and cheaply the dashboard shows video."""

import random
import statistics
import tempfile
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import psutil

from benchmarks.figures import Figure
from benchmarks.footage import RATE, SIZE
from streamd.demo.slideshow import Frame, frames, write_h264
from tests.dashboard.browser import Tab, chromium
from tests.support.cameras import Camera, MediaServer
from tests.support.daemon import Daemon

BITS_A_SECOND = 4_000_000
COUNTER_BITS = 8
LOOP_SECONDS = 8
SQUARE = 12
"""Pixels a side for each bit of the frame counter: too small to count as a change of scene."""

VIEWERS = 20
SWITCHES = 12
READINGS = 40
CPU_SECONDS = 15.0
DWELL_SECONDS = 45.0
"""Long enough on one stream for the player to fill its buffer and start trimming."""

# Times each switch, from the daemon's message to the second frame of the new video.
_STOPWATCH = """
    window.switchTimes = [];
    let switchedAt;
    window.WebSocket = class extends WebSocket {
        constructor(url) {
            super(url);
            this.addEventListener("message", ({data}) => {
                if (data.includes?.('"switch"')) switchedAt = performance.now();
            });
        }
    };
    addEventListener("loadstart", async ({target}) => {
        const frame = () => new Promise((done) => target.requestVideoFrameCallback(done));
        await new Promise((done) => target.addEventListener("playing", done, {once: true}));
        await frame();
        await frame();
        switchTimes.push(performance.now() - switchedAt);
    }, true);
"""

_READ_COUNTER = """async (video, [bits, square]) => {
    await new Promise((done) => video.requestVideoFrameCallback(done));
    const context = new OffscreenCanvas(bits * square, square).getContext("2d");
    context.drawImage(video, 0, 0);
    const middle = (bit) => context.getImageData((bit + 0.5) * square, square / 2, 1, 1);
    const isSet = (bit) => middle(bit).data[1] > 127;
    return [...Array(bits).keys()].reduce((number, bit) => number | (isSet(bit) << bit), 0);
}"""


def measure(minutes: float) -> Iterator[Figure]:
    """`minutes` is how long the tab's memory is followed. The rest takes about three more."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        video = _film(folder / "counter.mp4")
        with (
            MediaServer(folder) as server,
            Camera(server.url("camera"), video) as camera,
            Daemon(folder) as daemon,
        ):
            for stream in ("left", "right"):
                daemon.add(stream, camera.url)
                daemon.wait_until(stream)
            cost = _cost_of_viewers(daemon)
            with chromium() as browser, closing(Tab(browser, daemon)) as tab:
                tab.page.add_init_script(_STOPWATCH)
                tab.open(q="a cat")
                tab.expect_motion()
                yield from (*_switches(tab), *_delay(tab, camera), cost)
                yield from _memory(tab, minutes)


def _film(path: Path) -> Path:
    """A still scene, so that the model rests, with grain that uses up the bit rate."""

    def pictures() -> Iterator[Frame]:
        noise = np.random.default_rng(0).integers(0, 12, (SIZE[1] + 64, SIZE[0], 3), np.uint8)
        for number, scene in enumerate(frames([("cat", LOOP_SECONDS)], SIZE, RATE, pan=False)):
            picture = np.asarray(cv2.add(scene, noise[number * 7 % 64 :][: SIZE[1]]), np.uint8)
            for bit in range(COUNTER_BITS):
                picture[:SQUARE, bit * SQUARE : (bit + 1) * SQUARE] = 255 * (number >> bit & 1)
            yield picture

    rate = dict.fromkeys(("b", "maxrate", "bufsize"), str(BITS_A_SECOND))
    write_h264(path, pictures(), SIZE, RATE, options=rate)
    return path


def _cost_of_viewers(daemon: Daemon) -> Figure:
    stop, joined = threading.Event(), threading.Barrier(VIEWERS + 1, timeout=60)

    def view() -> None:
        with daemon.websocket("streams/left/video", max_size=None) as video:
            video.expect(type="start", format="mp4")
            joined.wait()
            while not stop.is_set():
                video.socket.recv(10)

    unwatched = _cores(daemon)
    with ThreadPoolExecutor(VIEWERS) as pool:
        viewers = [pool.submit(view) for _ in range(VIEWERS)]
        try:
            joined.wait()
            watched = _cores(daemon)
        finally:
            stop.set()
    for viewer in viewers:
        viewer.result()
    return f"extra CPU for {VIEWERS} viewers of 1080p30", watched - unwatched, "cores"


def _cores(daemon: Daemon) -> float:
    """The median second, so that a rare run of the model is not taken for the viewers' doing."""
    processes = [psutil.Process(daemon.process.pid), *daemon.children()]
    for process in processes:
        process.cpu_percent()
    seconds = []
    for _ in range(round(CPU_SECONDS)):
        time.sleep(1)
        seconds.append(sum(process.cpu_percent() for process in processes) / 100)
    return float(statistics.median(seconds))


def _switch(tab: Tab) -> float:
    """Skips the stream on show, which makes the daemon switch to the other. In milliseconds."""
    tab.page.evaluate("switchTimes.length = 0")
    tab.click("Skip")
    milliseconds = tab.until(lambda: tab.page.evaluate("switchTimes[0]"))
    tab.page.get_by_role("button", name="Stop skipping").click()
    tab.page.wait_for_timeout(random.uniform(1000, 3000))  # The next falls anywhere in a group.
    return float(milliseconds)


def _switches(tab: Tab) -> list[Figure]:
    return _spread("switch to moving video", [_switch(tab) for _ in range(SWITCHES)], "ms")


def _delay(tab: Tab, camera: Camera) -> list[Figure]:
    delays = []
    for _ in range(READINGS):
        number = tab.page.locator("video").evaluate(_READ_COUNTER, [COUNTER_BITS, SQUARE])
        loop_started, _ = camera.sent[-1]
        delays.append((time.monotonic() - loop_started - number / RATE) % LOOP_SECONDS)
        tab.page.wait_for_timeout(250)
    return _spread("picture behind an RTSP source", delays, "s")


def _spread(name: str, values: list[float], unit: str) -> list[Figure]:
    return [
        (f"{name}, median", statistics.median(values), unit),
        (f"{name}, worst", max(values), unit),
    ]


def _memory(tab: Tab, minutes: float) -> list[Figure]:
    """Each reading follows a switch and a long stay, so all find the buffer equally full."""
    tools = tab.page.context.new_cdp_session(tab.page)
    system = tab.page.context.browser.new_browser_cdp_session()

    def read() -> tuple[float, float]:
        _switch(tab)
        tab.page.wait_for_timeout(1000 * min(DWELL_SECONDS, 60 * minutes))
        tools.send("HeapProfiler.collectGarbage")
        processes: list[dict[str, Any]] = system.send("SystemInfo.getProcessInfo")["processInfo"]
        renderers = [psutil.Process(each["id"]) for each in processes if each["type"] == "renderer"]
        resident = max(renderer.memory_info().rss for renderer in renderers)
        return resident / 1e6, tools.send("Runtime.getHeapUsage")["usedSize"] / 1e6

    first, deadline = read(), time.monotonic() + 60 * minutes
    last = read()
    while time.monotonic() < deadline:
        last = read()
    return [
        ("tab's memory", last[0], "MB"),
        (f"tab's growth over {minutes:g} min", last[0] - first[0], "MB"),
        (f"script heap's growth over {minutes:g} min", last[1] - first[1], "MB"),
    ]
