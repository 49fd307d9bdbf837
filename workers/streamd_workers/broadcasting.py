"""Send one stream's live video to one server, for as long as that server keeps asking."""

import math
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from contextlib import closing, suppress

import av

from streamd.store.connection import RedisError
from streamd.store.mail import Message
from streamd_workers.decoding import Decoder
from streamd_workers.reading import Reader
from streamd_workers.remuxing import BROWSER_CODECS, Remuxer
from streamd_workers.ring import RING_SECONDS, Packet, Position, Ring
from streamd_workers.sampling import Sampler
from streamd_workers.stills import jpeg

LAPSE = 6.0
"""Seconds after the last request at which a broadcast ends by itself."""

VIDEO_INTERVAL = 0.1
JPEG_INTERVAL = 0.2
JPEG_WIDTH = 1280

_BURSTY_SCHEMES = {"http", "https"}  # HLS brings a segment at a time.


class Playout:
    """Spreads a ring's bursts over time. A browser does this for video, but not for pictures."""

    _SPEED = 1.05  # Uses up the delay that a late burst has left behind.

    def __init__(self, source: Ring) -> None:
        self._source, self._played = source, Ring(source.track)
        self._taken: Position | None = None
        self._waiting: deque[Packet] = deque()
        self._reached, self._asked_at = -math.inf, 0.0

    def due(self, now: float) -> Position | None:
        """The newest packet whose turn has come."""
        packets, self._taken = self._source.since(self._taken)
        self._waiting += packets
        if self._waiting:
            first, last = self._waiting[0].decode_time, self._waiting[-1].decode_time
            advanced = self._reached + (now - self._asked_at) * self._SPEED
            self._reached = min(max(advanced, first, last - RING_SECONDS), last)
        self._asked_at = now
        while self._waiting and self._waiting[0].decode_time <= self._reached:
            self._played.append(self._waiting.popleft())
        return self._played.newest


class Broadcast:
    def __init__(
        self, reader: Reader, as_jpeg: bool, decoders: Executor, send: Callable[[Message], bool]
    ) -> None:
        self._reader, self._as_jpeg, self._decoders, self._send = reader, as_jpeg, decoders, send
        self._bursty = reader.stream.url.scheme in _BURSTY_SCHEMES
        self._stop = threading.Event()
        self.renew()
        self._thread = threading.Thread(target=self._run, name="broadcast", daemon=True)
        self._thread.start()

    @property
    def is_alive(self) -> bool:
        return self._thread.is_alive()

    def renew(self) -> None:
        self._until = time.monotonic() + LAPSE
        self._reader.attend(closer_look=False)

    def stop(self) -> None:
        self._stop.set()

    def _run(self) -> None:
        with suppress(RedisError):  # The server notices the silence.
            if sampler := self._reader.sampler:
                all(map(self._send, self._messages(sampler)))
            self._send({"error": "the stream is not live"})

    def _messages(self, sampler: Sampler) -> Iterator[Message]:
        if not self._as_jpeg and sampler.ring.track.codec in BROWSER_CODECS:
            with suppress(av.FFmpegError):  # What MP4 cannot hold can still be shown as JPEG.
                yield from self._video(sampler)
                return
        yield from self._pictures(sampler)

    def _video(self, sampler: Sampler) -> Iterator[Message]:
        ring = sampler.ring
        with closing(Remuxer(ring.track)) as remuxer:
            facts = {"mime": remuxer.mime, "rotation": ring.track.rotation, "bursty": self._bursty}
            yield {"start": _start(sampler, "mp4") | facts, "header": remuxer.header}
            sent: Position | None = None
            for _ in self._ticks(sampler, VIDEO_INTERVAL):
                packets, sent = ring.since(sent)
                for chunk in remuxer.add(packets):
                    yield {"data": chunk.data, "keyframe": chunk.keyframe}

    def _pictures(self, sampler: Sampler) -> Iterator[Message]:
        decoder, shown = Decoder(), None

        def picture_at(position: Position) -> bytes | None:
            picture = decoder.picture_at(position)
            return jpeg(picture, JPEG_WIDTH) if picture else None

        yield {"start": _start(sampler, "jpeg"), "header": b""}
        playout = Playout(sampler.ring) if self._bursty else None
        for _ in self._ticks(sampler, JPEG_INTERVAL):
            newest = playout.due(time.monotonic()) if playout else sampler.ring.newest
            if newest and newest is not shown:
                shown = newest
                if data := self._decoders.submit(picture_at, newest).result():
                    yield {"data": data, "keyframe": True}

    def _ticks(self, sampler: Sampler, interval: float) -> Iterator[None]:
        while self._reader.sampler is sampler and time.monotonic() < self._until:
            yield
            if self._stop.wait(interval):
                return


def _start(sampler: Sampler, kind: str) -> Message:
    width, height = sampler.shown_size
    return {"type": "start", "format": kind, "width": width, "height": height}
