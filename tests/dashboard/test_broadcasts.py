"""The way from a worker's ring to the viewers, with no browser."""

import asyncio
from contextlib import aclosing, contextmanager
from types import SimpleNamespace

import pytest

from streamd import sources
from streamd.packets.remuxer import Remuxer
from streamd.records import requests
from streamd.sampling.sampler import Sampler
from streamd.server.video import Broadcasts
from streamd_workers.requests.broadcast import Broadcast, Playout
from tests.support.videos import write_video
from tests.support.waiting import wait_for


class Line:
    """Stands in for the scheduler, and for the way to a worker."""

    def __init__(self):
        self.requests = asyncio.Queue()

    def worker_of(self, stream):
        return "worker"

    @contextmanager
    def conversation(self, hear):
        self.hear = hear
        yield "conversation"

    async def send(self, worker, request, conversation):
        if request != requests.RenewBroadcast():
            self.requests.put_nowait(type(request))


async def join(broadcasts, line, viewers):
    watching = [broadcasts.play("porch", as_jpeg=False) for _ in range(viewers)]
    starts = asyncio.gather(*map(anext, watching))
    assert await line.requests.get() is requests.StartBroadcast
    line.hear(requests.BroadcastStart(start={"format": "mp4"}))
    await starts
    return watching


@pytest.fixture
def recording(tmp_path):
    """A sampler with an empty ring, and 4 s of packets for it, with a keyframe each second."""
    path = write_video(tmp_path / "cat.mp4", [("cat", 4)], rate=10, keyframe_seconds=1)
    tracks, packets = zip(*sources.recorded(path), strict=True)
    return Sampler(tracks[0], 224, 1.0), list(packets)


def test_a_slow_viewer_skips_to_a_keyframe_and_slows_nobody():
    async def scenario():
        line = Line()
        quick, slow = await join(Broadcasts(line, line), line, 2)
        async with aclosing(quick), aclosing(slow):
            for number in range(105):
                line.hear(requests.BroadcastChunk(data=bytes([number]), keyframe=number % 20 == 0))
                assert await anext(quick) == bytes([number])
                if number == 0:
                    assert await anext(slow) == bytes([0])
            assert await anext(slow) == bytes(range(100, 105))

    asyncio.run(scenario())


def test_the_worker_is_told_to_end_when_the_last_viewer_leaves():
    async def scenario():
        line = Line()
        first, last = await join(Broadcasts(line, line), line, 2)
        await first.aclose()
        line.hear(requests.BroadcastChunk(data=b"more", keyframe=True))
        assert await anext(last) == b"more"
        await asyncio.sleep(0)
        assert line.requests.empty()
        await last.aclose()
        assert await line.requests.get() is requests.EndBroadcast

    asyncio.run(scenario())


def test_a_broadcast_that_has_ended_sends_no_more_video(recording):
    sampler, packets = recording
    sent = []
    for packet in packets[:15]:
        sampler.ring.append(packet)
    reader = SimpleNamespace(
        stream=SimpleNamespace(name="porch"),
        sampler=sampler,
        ring=sampler.ring,
        bookmark=sources.Bookmark(),
        attend=lambda closer_look: None,
        want_large=lambda: None,
        large=SimpleNamespace(is_coming=False),
    )
    broadcast = Broadcast(reader, False, None, lambda message: sent.append(message) or True)
    wait_for(lambda: len(sent) > 1)
    broadcast.stop()
    for packet in packets[15:]:
        sampler.ring.append(packet)
    wait_for(lambda: not broadcast.is_alive)
    assert [*map(type, sent)] == [
        requests.BroadcastStart,
        requests.BroadcastChunk,
        requests.Failure,
    ]


def test_a_burst_can_be_joined_only_at_its_first_keyframe(recording):
    sampler, packets = recording
    remuxer = Remuxer(sampler.ring.track)
    assert [chunk.keyframe for chunk in remuxer.add(packets[:5])] == [True]
    assert [chunk.keyframe for chunk in remuxer.add(packets[5:])] == [False, True]


def test_pictures_of_a_burst_are_spread_over_time(recording):
    sampler, packets = recording
    playout = Playout(sampler.ring)
    sampler.ring.append(packets[0])
    assert playout.due(now=100).packet is packets[0]
    for packet in packets[1:]:
        sampler.ring.append(packet)
    times = [playout.due(now).packet.time for now in (101, 102, 103, 110)]
    assert times == pytest.approx([1, 2, 3, 3.9], abs=0.15)
