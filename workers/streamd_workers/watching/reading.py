"""Hold one stream's connection, have its pictures looked at, and say how it is doing."""

import logging
import threading
import time
from contextlib import closing

from streamd.records.streams import State, Status, Stream
from streamd.store.connection import RedisError
from streamd_workers import sources
from streamd_workers.packets.demuxing import SourceError
from streamd_workers.packets.ring import Ring, Track
from streamd_workers.sampling.advising import keyframe_advice
from streamd_workers.sampling.sampler import Sampler
from streamd_workers.sources.retrying import keep_reading
from streamd_workers.watching.crashes import blaming
from streamd_workers.watching.looking import Looker
from streamd_workers.watching.meter import Meter
from streamd_workers.watching.viewing import MainStream
from streamd_workers.watching.workshop import Workshop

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
        self._told_frozen = False
        self._reported_at = 0.0
        self._bookmark = sources.Bookmark(stream.scored.url)
        self._main = MainStream(stream, self._stop) if stream.substream else None
        self._thread = threading.Thread(
            target=blaming, args=[stream.name, self._run], name=f"read {stream.name}", daemon=True
        )
        self._thread.start()

    @property
    def is_alive(self) -> bool:
        return self._thread.is_alive()

    @property
    def ring(self) -> Ring | None:
        """The packets that people watch, and that clips are cut from."""
        if self._main and (ring := self._main.ring):
            return ring
        return sampler.ring if (sampler := self.sampler) else None

    @property
    def bookmark(self) -> sources.Bookmark:
        """That of the source which fills `ring`."""
        return self._main.bookmark if self._main and self._main.ring else self._bookmark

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
        deadline = time.monotonic() + seconds
        for thread in [self._thread, *([self._main.thread] if self._main else [])]:
            thread.join(max(0.0, deadline - time.monotonic()))

    def _run(self) -> None:
        self._report("connecting", "opening the source")
        prefix = "its substream: " if self._main else ""
        keep_reading(self._read, lambda reason: self._report("down", prefix + reason), self._stop)

    def _read(self) -> None:
        if before := self._workshop.holdings.recall(self.stream.name):
            self._bookmark.resume(before.place)
        looker = None
        try:
            with closing(sources.live(self.stream.scored, self._stop, self._bookmark)) as packets:
                for track, packet in packets:
                    if looker is None:
                        self._report("connecting", "waiting for the first keyframe")
                        looker = self._start_looking(track)
                    elif track is not (known := looker.sampler.ring.track) and track != known:
                        looker = self._start_looking(track)
                    if look := looker.sampler.push(packet):
                        looker.check()
                        if looker.seconds_without_picture > LONGEST_WITHOUT_PICTURE:
                            raise SourceError("video arrives, but no picture in it can be decoded")
                        looker.sampler.zones = self.stream.zones
                        looker.add(look, self._bookmark.place)
        finally:
            self._stop_looking()

    def _start_looking(self, track: Track) -> Looker:
        self._stop_looking()
        workshop = self._workshop
        self.sampler = Sampler(track, workshop.picture_size, workshop.pipeline.budget)
        self._looker = Looker(
            self.stream.name, self.sampler, workshop, self._meter, self._on_sample
        )
        return self._looker

    def _stop_looking(self) -> None:
        looker, self.sampler, self._looker = self._looker, None, None
        if looker:
            looker.stop()
            looker.join()

    def _on_sample(self) -> None:
        is_due = time.monotonic() - self._reported_at > _STATUS_INTERVAL
        has_turned = (sampler := self.sampler) and sampler.freeze.is_frozen != self._told_frozen
        if is_due or has_turned or self._told != ("live", None):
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
        status.frozen = self._told_frozen = sampler.freeze.is_frozen
        status.cost = self._meter.cost()
        if interval := sampler.planner.keyframe_interval:
            status.keyframe_interval = round(interval, 2)
        status.advice = keyframe_advice(sampler)
        if self._main and (fault := self._main.fault):
            status.advice = f"The substream is shown too, as the main stream is down: {fault}."
