import io
import queue
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import av
import cv2
import numpy as np
import pytest

from streamd.records.requests import ClipPart, GetAlertPicture, GetClipPart, HoldClip, Stopping
from streamd.sampling.sampler import Sampler
from streamd.sources import recorded
from streamd_workers.requests import clip_capture
from tests.support.videos import write_video
from tests.support.waiting import wait_for

SCENES = [("coins", 14), ("cat", 2), ("coins", 14)]


class Worker:
    """A stream on which the cat was seen at 14 s, and that has been read as far as 16.5 s."""

    def __init__(self, path):
        self._packets, self.answers = recorded(path), queue.Queue()
        track, first = next(self._packets)
        sampler = Sampler(track, 224, 0.7)
        sampler.ring.append(first)
        self.reader = SimpleNamespace(sampler=sampler, ring=sampler.ring, is_alive=True)
        self.capture = clip_capture.ClipCapture({"porch": self.reader})
        self.read_until(16.5)
        sampler.ring.date(14.0, shown_at=5000.0)

    def _reply(self, answer):
        self.answers.put(answer)
        return True

    def read_until(self, until):
        for _, packet in self._packets:
            if self.reader.ring.append(packet).packet.decode_time >= until:
                return

    def ask(self, request):
        self.capture.handle(request, self._reply)
        return self.answers.get(timeout=60)

    def picture(self, at):
        return self.ask(GetAlertPicture(alert="a", stream="porch", at=at))

    def part(self, offset=0, **how):
        reply = self.ask(GetClipPart(alert="a", offset=offset, **how))
        return None if reply == ClipPart() else reply

    def start_clip(self):
        span = {"at": 5000.0, "before": 5, "after": 10, "picture_at": 5000.0}
        self.capture.handle(HoldClip(stream="porch", alert="a", **span), self._reply)

    def clip(self, **how):
        data, size = b"", 1
        while len(data) < size:
            part = wait_for(lambda: self.part(len(data), **how))  # noqa: B023
            assert len(part.data) <= clip_capture.PART_BYTES
            data, size = data + part.data, part.size
        return data


def is_cat(pixels):
    """The coins are grey."""
    return np.ptp(pixels, axis=2).mean() > 20


def played(clip):
    with av.open(io.BytesIO(clip)) as video:
        return {
            round(each.time, 1): is_cat(each.to_ndarray(format="rgb24")) for each in video.decode()
        }


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    return write_video(tmp_path_factory.mktemp("clips") / "a.mp4", SCENES, (96, 64))


@pytest.mark.parametrize(
    ("name", "options"), [("a.mp4", {}), ("a.ts", {"bf": "2"}), ("a.mp4", {"keyframe_seconds": 30})]
)
def test_a_clip_runs_from_5_s_before_to_10_s_after(tmp_path, monkeypatch, name, options):
    monkeypatch.setattr(clip_capture, "PART_BYTES", 2000)
    worker = Worker(write_video(tmp_path / name, SCENES, (96, 64), **options))
    worker.start_clip()
    assert worker.part() is None
    worker.read_until(26)
    frames = played(clip := worker.clip())
    assert (min(frames), max(frames)) == (0, pytest.approx(15, abs=0.4))
    assert [at for at, cat in frames.items() if cat] == [5 + step / 10 for step in range(20)]
    assert clip.index(b"moov") < clip.index(b"mdat")


def test_a_stream_that_drops_leaves_what_it_sent(video):
    worker = Worker(video)
    worker.start_clip()
    worker.read_until(18)
    worker.reader.ring = worker.reader.sampler = None
    assert worker.picture(5000.0).data
    assert "not live" in worker.picture(5002.0).error
    assert max(played(worker.clip())) == 9


def test_a_worker_that_stops_waits_until_what_there_is_has_been_fetched(video, monkeypatch):
    monkeypatch.setattr(clip_capture, "PART_BYTES", 2000)
    worker = Worker(video)
    worker.start_clip()
    worker.read_until(18)
    with ThreadPoolExecutor(1) as thread:
        stopping = thread.submit(worker.capture.finish, time.monotonic() + 120)
        assert worker.answers.get(timeout=60) == Stopping()
        assert not stopping.done()
        assert max(played(worker.clip(now=True))) == 9
        stopping.result(60)


def test_the_picture_is_that_of_the_look_and_not_the_latest(video):
    jpeg = Worker(video).picture(5000.0).data
    assert is_cat(cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR))


def test_a_look_that_has_left_the_ring_gives_no_picture_if_no_other_will_do(video):
    worker = Worker(video)
    worker.read_until(29.5)
    request = GetAlertPicture(alert="a", stream="porch", at=5000.0, or_latest=False)
    assert worker.ask(request).data is None


def test_clips_beyond_the_bound_on_memory_are_given_up(video, monkeypatch):
    monkeypatch.setattr(clip_capture, "MOST_HELD_BYTES", 100)
    worker = Worker(video)
    worker.start_clip()
    assert "does not hold it" in wait_for(worker.part).error
