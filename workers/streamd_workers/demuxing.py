"""Turn an open container into a track and its packets, on one timeline."""

import io
import itertools
import math
from collections.abc import Callable, Iterator
from typing import Any

import av
from av.container import InputContainer
from av.stream import Discard, Disposition
from av.video.stream import VideoStream

from streamd.errors import StreamdError
from streamd_workers.ring import CLOCK, Packet, Track
from streamd_workers.timeline import NOMINAL_STEP, Timeline

LONGEST_SIDE = 8192
"""Pixels. A larger picture is refused."""

LONGEST_LIVE_STEP = 10.0
LONGEST_RECORDED_STEP = 600.0

_UNTIMED_FORMATS = {"mpjpeg", "mjpeg", "jpeg_pipe"}  # FFmpeg invents 25 a second for these.
# In these, a read that discards the audio would never return once the video stops.
_ENDLESS_FORMATS = {"flv", "live_flv", "mpegts"}
_ROTATING_FORMATS = {"mov", "matroska"}
_PACKETS_TO_FIRST_PICTURE = 64


class SourceError(StreamdError):
    """A source gives no video. The text names the cause, and never holds the URL."""


class Demuxer:
    def __init__(self, container: InputContainer) -> None:
        self._container = container
        self._stream = stream = _video_stream(container)
        context = stream.codec_context
        if max(context.width, context.height) > LONGEST_SIDE:
            raise SourceError(f"the picture is larger than {LONGEST_SIDE} pixels a side")
        if container.format.name not in _ENDLESS_FORMATS:
            for other in container.streams:
                if other is not stream:  # Keeps HLS from fetching renditions that nobody reads.
                    other.discard = Discard.all
        self._raw: Iterator[av.Packet[Any]] = container.demux()
        self.track = Track(
            codec=context.codec.canonical_name,
            decoder=context.name,
            extradata=context.extradata,
            width=context.width,
            height=context.height,
            pixel_format=context.pix_fmt,
            template=av.open(io.BytesIO(), "w", "null").add_stream_from_template(
                stream, opaque=True
            ),
            pixel_aspect=float(stream.sample_aspect_ratio or 1),
            rotation=self._rotation(),
        )

    @property
    def is_recording(self) -> bool:
        return bool(self._container.duration) and "flv" not in self._container.format.name

    def packets(
        self, timeline: Timeline, clock: Callable[[], float] | None, patience: float = math.inf
    ) -> Iterator[Packet]:
        """A live source has a `clock`, which stands in where its timestamps fail.

        It ends when only other packets, such as audio, have come for `patience` seconds.
        """
        stream = self._stream
        untimed = clock is not None and self._container.format.name in _UNTIMED_FORMATS
        unit, per_second = float(stream.time_base or 0), CLOCK.denominator
        step = 1 / float(stream.guessed_rate) if stream.guessed_rate else NOMINAL_STEP
        arrived = clock() if clock else 0.0
        for raw in self._raw:
            if raw.stream is not stream or not (size := raw.size):
                if clock and clock() - arrived > patience:
                    return
                continue
            if self._has_new_header(raw):
                raise SourceError("the video's format has changed")
            if clock:
                previous, arrived = arrived, clock()
                step = arrived - previous
            dts, pts = (None, None) if untimed else (raw.dts, raw.pts)
            decoded, shown = timeline.place(
                None if dts is None else dts * unit, None if pts is None else pts * unit, step
            )
            raw.dts, raw.pts = round(decoded * per_second), round(shown * per_second)
            yield Packet(raw, raw.pts / per_second, decoded, size, raw.is_keyframe)

    def _has_new_header(self, raw: "av.Packet[Any]") -> bool:
        """RTMP sends a new size once, where the decoders of later keyframes would not see it."""
        return (
            raw.is_keyframe
            and raw.has_sidedata("new_extradata")
            and bytes(raw.get_sidedata("new_extradata")) != self.track.extradata
        )

    def _rotation(self) -> int:
        """PyAV reports a container's rotation only on a picture that it has decoded."""
        if _ROTATING_FORMATS.isdisjoint(self._container.format.name.split(",")):
            return 0
        context = self._stream.codec_context
        context.thread_count = 1
        read, frames = [], []
        for raw in itertools.islice(self._raw, _PACKETS_TO_FIRST_PICTURE):
            if raw.stream is not self._stream or not raw.size:
                continue
            read.append(raw)
            try:
                if frames := context.decode(raw):
                    break
            except av.FFmpegError:
                continue
        context.flush_buffers()
        self._raw = itertools.chain(read, self._raw)
        return frames[0].rotation if frames else 0


def _video_stream(container: InputContainer) -> VideoStream:
    streams = [
        stream
        for stream in container.streams.video
        if not stream.disposition & Disposition.attached_pic
    ]
    if not streams:
        raise SourceError(
            "the source has audio but no video"
            if container.streams.audio
            else "the source has no video"
        )
    decodable = [stream for stream in streams if stream.codec_context]
    if not decodable:
        raise SourceError("the video's codec is not one that FFmpeg can decode")
    return max(decodable, key=lambda stream: stream.codec_context.height)
