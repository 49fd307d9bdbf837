"""1080p30 H.264 at 4 Mbit/s with sensor noise, with events at known times. Made once, and kept."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import av

from benchmarks.figures import CACHE
from streamd.demo.slideshow import Frame, frames, with_noise, write_h264

SIZE = 1920, 1080
RATE = 30
SUBJECTS = {"cat": "a cat", "rocket": "a rocket", "coffee": "a cup of coffee"}

# The noise fills the rate. Aiming at a quality keeps a clip's first keyframe as large as any other.
_CAMERA = {"crf": "16", "maxrate": "3800k", "bufsize": "2M"}
_SLIDE_SECONDS = 0.5
_VISIT_SECONDS = 3.0
_ONSETS = (0.35, 1.0, 1.7)  # Spread over the time between two looks.
_VISIT_EVERY = 40


@dataclass(frozen=True)
class Footage:
    path: Path
    seconds: float
    events: list[tuple[float, str]]
    """When each query becomes true."""


def quiet(keyframe_seconds: int) -> Footage:
    """A wall. A tenth of the time, a subject slides in, stays 3 s and slides out."""
    clip_seconds = max(6, keyframe_seconds)
    idle = _film(f"idle-{keyframe_seconds}", _visit(None, 0, keyframe_seconds), keyframe_seconds)
    clips, events = [], []
    for number, (photo, onset) in enumerate(zip(SUBJECTS, _ONSETS, strict=True)):
        onset += 2 * number if keyframe_seconds > 2 else 0
        pictures = _visit(photo, onset, clip_seconds)
        clips.append(_film(f"{photo}-{keyframe_seconds}", pictures, keyframe_seconds))
        clips += [idle] * ((_VISIT_EVERY - clip_seconds) // keyframe_seconds)
        events.append((number * _VISIT_EVERY + onset + _SLIDE_SECONDS / 2, SUBJECTS[photo]))
    path = CACHE / f"quiet-{keyframe_seconds}.mp4"
    if not path.exists():
        _join(clips, path)
    return Footage(path, len(SUBJECTS) * _VISIT_EVERY, events)


def busy() -> Footage:
    """Always moving, with a cut every 10 s on average. One subject lasts only 3 s."""
    scenes = [("bricks", 10.3), ("cat", 12.2), ("grass", 10.6), ("rocket", 3.0)]
    scenes += [("galaxies", 11.6), ("coffee", 12.3)]
    starts = itertools.accumulate((seconds for _, seconds in scenes), initial=0.0)
    events = [
        (start, SUBJECTS[photo])
        for start, (photo, _) in zip(starts, scenes, strict=False)
        if photo in SUBJECTS
    ]
    return Footage(_film("busy", frames(scenes, SIZE, RATE), 2), 60, events)


def _visit(photo: str | None, onset: float, seconds: float) -> Iterator[Frame]:
    (wall,) = frames([("bricks", 1)], SIZE, 1)
    (subject,) = frames([(photo or "bricks", 1)], (1280, 1080), 1)
    for index in range(round(seconds * RATE)):
        since = index / RATE - onset
        inside = min(since, _VISIT_SECONDS + 2 * _SLIDE_SECONDS - since) / _SLIDE_SECONDS
        picture = wall.copy()
        if photo and (width := round(min(1, inside) * subject.shape[1])) > 0:
            picture[:, :width] = subject[:, -width:]
        yield picture


def _film(name: str, pictures: Iterable[Frame], keyframe_seconds: float) -> Path:
    path = CACHE / f"{name}.mp4"
    if not path.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        unfinished = path.with_suffix(".unfinished.mp4")
        write_h264(unfinished, with_noise(pictures), SIZE, RATE, keyframe_seconds, _CAMERA)
        unfinished.replace(path)
    return path


def _join(clips: Sequence[Path], path: Path) -> None:
    with av.open(str(clips[0])) as first, av.open(str(path), "w") as output:
        stream = output.add_stream_from_template(first.streams.video[0])
        numbers = itertools.count()
        for clip in clips:
            with av.open(str(clip)) as container:
                for packet in container.demux(video=0):
                    if packet.size:
                        packet.stream = stream
                        packet.pts = packet.dts = next(numbers) * packet.duration
                        output.mux(packet)
