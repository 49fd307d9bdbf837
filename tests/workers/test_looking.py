"""A looker with a model that can be held up, and a store that is a list."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import Event
from types import SimpleNamespace

import numpy as np
import pytest

from streamd.core.board import Board, depth_for
from streamd.core.novelty import Normality
from streamd.core.views import Box, view
from streamd.settings import Settings
from streamd.stalls import Stalls
from streamd_workers.sampling import gate
from streamd_workers.sampling.sampler import Look, Sampler
from streamd_workers.sources import recorded
from streamd_workers.watching.batching import Batcher
from streamd_workers.watching.looking import Looker
from streamd_workers.watching.meter import Meter
from streamd_workers.watching.remembering import Rememberer
from streamd_workers.watching.workshop import Workshop
from tests.support.toys import DIMENSIONS, Axis, seen
from tests.support.videos import write_video
from tests.support.waiting import wait_for
from tests.workers.test_batching import HeldModel


class Model(HeldModel):
    batch_size = 1

    def encode(self, pictures, crops):
        self.go.wait()
        return [seen("a", 0, 0.5).encoding]


@pytest.fixture
def workshop():
    samples, model, pipeline = [], Model(), Settings().pipeline
    holdings = SimpleNamespace(
        worker="w",
        recall=lambda stream: None,
        views=lambda stream: [],
        publish=lambda report, *_: samples.append(report.sample) or True,
        normalities=SimpleNamespace(
            load=lambda stream: Normality(), save=lambda *_: None, erasures=lambda after: []
        ),
    )
    vocabulary = SimpleNamespace(names=["a thing"], concept_scores=lambda *_: {})
    with ThreadPoolExecutor(1) as decoders:
        memory, stalls = pipeline.concept_memory(1), Stalls()
        batcher = Batcher(model, 1, stalls)
        workshop = Workshop(pipeline, holdings, vocabulary, memory, 224, batcher, decoders, stalls)
        workshop.samples, workshop.model = samples, model
        yield workshop


def filmed(path, seconds):
    """A sampler that holds a still scene, with a keyframe a second."""
    packets = list(recorded(write_video(path / "a.mp4", [("cat", seconds)], keyframe_seconds=1)))
    sampler = Sampler(packets[0][0], 224, 0.7)
    return sampler, [sampler.ring.append(packet) for _, packet in packets]


def keyframes(positions):
    return [Look(each, extra=False) for each in positions if each.packet.keyframe]


def fall_behind(workshop):
    workshop.model.go.clear()
    workshop.batcher.per_second = 1.0
    for _ in range(5):
        workshop.batcher.submit(np.zeros((224, 224, 3), np.uint8), 0, pressing=False)


@contextmanager
def looking(sampler, workshop):
    looker = Looker("a", sampler, workshop, Meter(), lambda: None)
    try:
        yield looker
    finally:
        looker.stop()
        looker.join()


@contextmanager
def every_turn_taken(workshop):
    with workshop.batcher.turns.place(Event()), workshop.batcher.turns.place(Event()):
        yield


def test_an_extra_look_is_not_decoded_while_the_model_is_far_behind(workshop, tmp_path):
    sampler, positions = filmed(tmp_path, 3)
    fall_behind(workshop)
    with looking(sampler, workshop) as looker:
        looker.add(Look(positions[5], extra=True))
        looker.add(keyframes(positions)[2])
        wait_for(lambda: sampler.last_picture())
        workshop.model.go.set()
        wait_for(lambda: workshop.samples)
    assert sampler.decoder.decoded == 1


def test_a_stream_that_is_not_known_to_be_still_decodes_nothing_until_its_turn(workshop, tmp_path):
    sampler, positions = filmed(tmp_path, 3)
    workshop.model.go.set()
    with looking(sampler, workshop) as looker:
        with every_turn_taken(workshop):
            looker.add(keyframes(positions)[0])
            wait_for(lambda: workshop.batcher.turns.waiting and not looker.seconds_without_picture)
            assert sampler.decoder.decoded == 0
        wait_for(lambda: workshop.samples)


@pytest.mark.parametrize(("action", "samples"), [(Looker.press, 1), (Looker.stop, 0)])
def test_a_stream_that_is_pressed_or_stopped_leaves_the_line(workshop, tmp_path, action, samples):
    sampler, positions = filmed(tmp_path, 3)
    workshop.model.go.set()
    with every_turn_taken(workshop), looking(sampler, workshop) as looker:
        looker.add(keyframes(positions)[0])
        wait_for(lambda: workshop.batcher.turns.waiting)
        action(looker)
        wait_for(lambda: not workshop.batcher.turns.waiting)
        assert len(workshop.samples) == samples


def test_a_still_camera_is_looked_at_while_the_model_is_far_behind(workshop, tmp_path, monkeypatch):
    monkeypatch.setattr(gate, "OLDEST_ENCODING", 3)
    sampler, positions = filmed(tmp_path, 6)
    looks = keyframes(positions)

    def is_encoded(look):
        count = len(workshop.samples)
        looker.add(look)
        return wait_for(lambda: workshop.samples[count:])[0].encoding is not None

    workshop.model.go.set()
    with looking(sampler, workshop) as looker:
        assert [is_encoded(each) for each in looks[:2]] == [True, False]
        fall_behind(workshop)
        with every_turn_taken(workshop):
            assert [is_encoded(each) for each in looks[2:5]] == [False] * 3
        workshop.model.go.set()
        wait_for(lambda: not workshop.batcher.backlog(pressing=False))
        assert is_encoded(looks[5])


def test_the_changes_that_the_store_keeps_are_enough_to_know_every_view(workshop):
    standing, depth = view(Box(0, 0, 0.1, 0.1)), depth_for(workshop.memory)
    rememberer = Rememberer("a", workshop)
    rememberer.remember(seen("a", 0, 0.1, parts={standing: 1.0}))
    for step in range(1, 4 * depth):
        moving = view(Box(0.5, step / 100, 0.6, 0.9))
        rememberer.remember(seen("a", 2 * step, None, parts={standing: None, moving: 0.2}))
        board = Board(DIMENSIONS, depth)
        for sample in workshop.samples[-depth:]:
            board.add([sample])
        assert board.looks(Axis(), "a")[0].probability == pytest.approx(1)


def test_a_decoder_or_a_model_that_never_returns_is_named(workshop, tmp_path):
    sampler, positions = filmed(tmp_path, 1)
    decoding, look = Event(), sampler.look
    sampler.look = lambda *arguments: decoding.wait() and look(*arguments)

    def stuck():
        return workshop.stalls.longer_than(0.1)

    with looking(sampler, workshop) as looker:
        looker.add(keyframes(positions)[0])
        try:
            assert wait_for(stuck) == ["the decoding of a"]
        finally:
            decoding.set()
        wait_for(lambda: stuck() == ["the model on cuda:0"])
        workshop.model.go.set()
        wait_for(lambda: workshop.samples)
        assert stuck() == []
