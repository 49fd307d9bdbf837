"""Hold one stream's connection, say how it is doing, and reconnect. The one place that retries."""

import logging
import random
import threading
import time
import traceback
from contextlib import closing
from pathlib import Path

from streamd.records.streams import State, Status, Stream
from streamd.store.connection import RedisError
from streamd_workers import sources
from streamd_workers.demuxing import SourceError
from streamd_workers.looking import Looker
from streamd_workers.meter import Meter
from streamd_workers.planning import KEYFRAME_PATIENCE, LOOK_INTERVAL
from streamd_workers.ring import Ring
from streamd_workers.sampling import Sampler
from streamd_workers.workshop import Workshop

FIRST_RETRY = 1.0
LONGEST_RETRY = 15.0

STEADY = 30.0
"""Seconds of connection after which the back-off starts afresh."""

LONGEST_WITHOUT_PICTURE = 45.0
"""Longer than the 30 s that some cameras leave between keyframes."""

_STATUS_INTERVAL = 5.0

log = logging.getLogger(__name__)


class Reader:
    def __init__(self, stream: Stream, workshop: Workshop) -> None:
        self.stream = stream
        self.sampler: Sampler | None = None
        """The present connection's."""
        self._workshop = workshop
        self._meter = Meter(workshop.meter)
        self._stop = threading.Event()
        self._looker: Looker | None = None
        self._told: tuple[State, str | None] | None = None
        self._reported_at = 0.0
        self._thread = threading.Thread(target=self._run, name=f"read {stream.name}", daemon=True)
        self._thread.start()

    @property
    def is_alive(self) -> bool:
        return self._thread.is_alive()

    @property
    def ring(self) -> Ring | None:
        """The packets that people watch, and that clips are cut from."""
        return sampler.ring if (sampler := self.sampler) else None

    def attend(self, closer_look: bool) -> None:
        """The stream matters just now: it is near a rule's mark, or somebody is watching it."""
        if looker := self._looker:
            looker.press()
            if closer_look:
                looker.sampler.planner.look_closer()

    def stop(self) -> None:
        """Returns at once. A read that is under way may take some seconds to end."""
        self._stop.set()
        if looker := self._looker:
            looker.stop()

    def join(self, seconds: float) -> None:
        self._thread.join(max(0.0, seconds))

    def _run(self) -> None:
        self._report("connecting", "opening the source")
        delay = FIRST_RETRY
        while not self._stop.is_set():
            started = time.monotonic()
            try:
                self._read()
            except SourceError as error:
                self._report("down", str(error))
            except RedisError:
                self._report("down", "Redis cannot be reached")
            except Exception as error:  # noqa: BLE001 (its text or its cause may hold the URL)
                place = traceback.extract_tb(error.__traceback__)[-1]
                where = f"{Path(place.filename).name}:{place.lineno}"
                self._report("down", f"streamd failed on it: {type(error).__name__} at {where}")
            if time.monotonic() - started > STEADY:
                delay = FIRST_RETRY
            self._stop.wait(delay * random.uniform(0.8, 1.0))
            delay = min(LONGEST_RETRY, 2 * delay)

    def _read(self) -> None:
        workshop, looker = self._workshop, None
        try:
            with closing(sources.live(self.stream.url, self._stop)) as packets:
                for track, packet in packets:
                    if looker is None:
                        self.sampler = Sampler(
                            track, workshop.picture_size, workshop.pipeline.budget
                        )
                        looker = self._looker = Looker(
                            self.stream.name, self.sampler, workshop, self._meter, self._on_sample
                        )
                        self._report("connecting", "waiting for the first keyframe")
                    elif (
                        track is not looker.sampler.ring.track
                        and track != looker.sampler.ring.track
                    ):
                        raise SourceError("the file was replaced while it played")
                    if look := looker.sampler.push(packet):
                        looker.check()
                        if looker.seconds_without_picture > LONGEST_WITHOUT_PICTURE:
                            raise SourceError("video arrives, but no picture in it can be decoded")
                        looker.add(look)
        finally:
            self.sampler = self._looker = None
            if looker:
                looker.stop()
                looker.join()

    def _on_sample(self) -> None:
        if self._told != ("live", None) or time.monotonic() - self._reported_at > _STATUS_INTERVAL:
            self._report("live", None)

    def _report(self, state: State, reason: str | None) -> None:
        if self._stop.is_set():
            return
        status = Status(state=state, reason=reason, worker=self._workshop.holdings.worker)
        if state == "live" and (sampler := self.sampler):
            self._describe(status, sampler)
        if self._told != (state, reason) and state != "connecting":
            level = logging.INFO if state == "live" else logging.WARNING
            log.log(level, "%s is %s%s", self.stream.name, state, f": {reason}" if reason else "")
        self._told, self._reported_at = (state, reason), time.monotonic()
        try:
            self._workshop.holdings.report(self.stream.name, status)
        except RedisError:
            self._reported_at = 0.0

    def _describe(self, status: Status, sampler: Sampler) -> None:
        status.codec = sampler.ring.track.codec
        status.width, status.height = sampler.shown_size
        status.cost = self._meter.cost()
        if interval := sampler.planner.keyframe_interval:
            status.keyframe_interval = round(interval, 2)
            if interval > LOOK_INTERVAL + KEYFRAME_PATIENCE:
                status.advice = (
                    f"Keyframes are {interval:.0f} s apart, so the pictures between them must be "
                    "decoded too. Set the camera's I-frame interval (GOP) to 2 s or less, and turn "
                    "off H.264+ or Smart Codec."
                )
