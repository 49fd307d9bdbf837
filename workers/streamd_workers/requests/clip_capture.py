"""Give a server the picture and the clip of an alert, from the packets that are here anyway."""

import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

import av

from streamd.errors import UnavailableError
from streamd.executor import BoundedExecutor
from streamd.packets.decoder import Decoder
from streamd.packets.remuxer import clip
from streamd.packets.ring import Group, Position, Ring
from streamd.records.requests import (
    ClipPart,
    GetAlertPicture,
    GetClipPart,
    HoldClip,
    Image,
    Stopping,
)
from streamd.sampling.sampler import Sampler
from streamd.store.connection import RedisError
from streamd_workers.requests.replies import NOT_LIVE, Send, reply_later
from streamd_workers.requests.stills import jpeg
from streamd_workers.streams.reader import Reader

PICTURE_WIDTH = 1920

PART_BYTES = 2**20
"""A server asks for a clip part by part: Redis cuts off a subscriber that is 8 MB behind."""

MOST_HELD_BYTES = 512 * 2**20
"""For all the clips under way. Beyond it, the newest are given up."""

_LATEST_END = 15.0  # Seconds for which a clip's end may be overdue, as it is with HLS.
_MOST_WAITING = 256
_LAPSE = 300.0
_GATHER_SECONDS = 0.5
_POLL_SECONDS = 0.05


class _Look:
    def __init__(self, sampler: Sampler, shown_at: float) -> None:
        self.shown_at = shown_at
        self._sampler, self._position = sampler, _position(sampler.ring, shown_at)

    def picture(self, or_latest: bool) -> Image:
        """This look's may be gone, or impossible to decode by itself."""
        picture = self._position and Decoder().picture_at(self._position)
        if not (picture or or_latest):
            return Image(data=None)
        if picture := picture or self._sampler.last_picture():
            return Image(data=jpeg(picture, PICTURE_WIDTH))
        raise UnavailableError("it cannot be decoded")


@dataclass
class _Clip:
    send: Send
    reader: Reader
    ring: Ring
    """It outlives the connection, so a stream that drops still leaves its last seconds."""
    start: float
    end: float
    look: _Look | None
    """The one that fired, whose picture may not be asked for until the ring has moved on."""
    asked_at: float = field(default_factory=time.monotonic)
    groups: list[Group] = field(default_factory=list)
    complete: bool = False
    data: bytes = b""
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def gather(self, last: bool = False) -> None:
        with self._lock:
            if not self.complete:
                self.complete = self._take_groups() or last

    def _take_groups(self) -> bool:
        """Whether there will be no more."""
        ended = self.reader.ring is not self.ring or not self.reader.is_alive
        overdue = time.monotonic() - self.asked_at > self.end - self.start + _LATEST_END
        newest = self.ring.newest
        for group in self.ring.groups:
            first = group.packets[0]
            if first.keyframe and first.time <= self.start:
                self.groups = [group]
            elif not self.groups or group.number > self.groups[-1].number:
                self.groups.append(group)
        return ended or overdue or bool(newest and newest.packet.decode_time > self.end)

    def cut(self) -> bytes:
        packets = [each for group in self.groups for each in group.packets]
        packets = [each for each in packets if each.decode_time <= self.end] or packets
        first = next((place for place, each in enumerate(packets) if each.keyframe), 0)
        try:
            return clip(self.ring.track, packets[first:], self.start)
        except (av.FFmpegError, ValueError, OSError) as error:
            raise UnavailableError(f"FFmpeg cannot write it: {error}") from None


class ClipCapture:
    """One thread for pictures and one for clips, so that many alerts leave room for looks."""

    def __init__(self, readers: Mapping[str, Reader]) -> None:
        self._readers = readers
        self._clips: dict[str, _Clip] = {}
        self._picturing = BoundedExecutor("alerts' pictures", 1, _MOST_WAITING)
        self._cutting = BoundedExecutor("clips", 1, _MOST_WAITING)
        self._gathering = threading.Event()
        threading.Thread(target=self._gather, name="gather", daemon=True).start()

    def handle(self, request: HoldClip | GetAlertPicture | GetClipPart, send: Send) -> None:
        """Returns at once, having taken hold of the packets that the reply needs."""
        match request:
            case GetClipPart():
                reply_later(send, self._cutting, partial(self._part, request))
            case GetAlertPicture() if look := self._look(request, request.at):
                reply_later(send, self._picturing, partial(look.picture, request.or_latest))
            case HoldClip() if (
                (reader := self._readers.get(request.stream))
                and (ring := reader.ring)
                and ring.newest
            ):
                moment, look = ring.time_of(request.at), self._look(request, request.picture_at)
                span = moment - request.before, moment + request.after
                held = _Clip(send, reader, ring, *span, look)
                held.gather()
                self._clips[request.alert] = held
                self._gathering.set()
            case _:
                send(NOT_LIVE)

    def finish(self, deadline: float) -> None:
        """The worker is about to stop: have the servers fetch as much of each clip as there is."""
        with suppress(RedisError):
            for alert, each in self._clips.copy().items():
                if not each.send(Stopping()):
                    self._clips.pop(alert, None)
            # Asked of the thread that cuts, since a clip is not listed while it is being sent.
            with suppress(TimeoutError):
                while (left := deadline - time.monotonic()) > 0:
                    if not self._cutting.submit(len, self._clips).result(left):
                        return
                    time.sleep(_POLL_SECONDS)

    def _look(self, request: HoldClip | GetAlertPicture, shown_at: float) -> _Look | None:
        held = self._clips.get(request.alert)
        if held and held.look and held.look.shown_at == shown_at:
            return held.look
        reader = self._readers.get(request.stream)
        return _Look(sampler, shown_at) if reader and (sampler := reader.sampler) else None

    def _part(self, request: GetClipPart) -> ClipPart:
        if not (wanted := self._clips.get(request.alert)):
            raise UnavailableError("the worker does not hold it")
        if request.now:
            wanted.gather(last=True)
        if not wanted.complete:
            return ClipPart()
        # Taken out first, so that one which cannot be cut is not held on to.
        self._clips.pop(request.alert, None)
        wanted.data, wanted.groups = wanted.data or wanted.cut(), []
        end = request.offset + PART_BYTES
        if end < len(wanted.data):
            self._clips[request.alert] = wanted
        return ClipPart(data=wanted.data[request.offset : end], size=len(wanted.data))

    def _gather(self) -> None:
        while self._gathering.wait():
            time.sleep(_GATHER_SECONDS)
            self._gathering.clear()
            held: set[Group] = set()
            size = 0
            for alert, each in self._clips.copy().items():
                each.gather()
                more = sum(group.size for group in each.groups if group not in held)
                if size + more > MOST_HELD_BYTES or time.monotonic() - each.asked_at > _LAPSE:
                    self._clips.pop(alert, None)
                else:
                    size += more
                    held.update(each.groups)
                    self._gathering.set()


def _position(ring: Ring, shown_at: float) -> Position | None:
    """None if the ring has left that picture behind."""
    wanted, groups = ring.time_of(shown_at), ring.groups
    for group in reversed(groups):
        if group.packets[0].time <= wanted + 0.001:
            times = [abs(packet.time - wanted) for packet in group.packets]
            return Position(group, times.index(min(times)))
    return None
