"""A looker with a model that can be held up, and a store that is a list."""

from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest

from streamd.core.board import Board, depth_for
from streamd.core.novelty import Normality
from streamd.core.regions import Box, region
from streamd.settings import Settings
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

    def encode(self, pictures):
        self.go.wait()
        return [seen("a", 0, 0.5).encoding]


@pytest.fixture
def workshop():
    samples, model, pipeline = [], Model(), Settings().pipeline
    holdings = SimpleNamespace(
        worker="w",
        recall=lambda stream: None,
        regions=lambda stream: [],
        publish=lambda report, *_: samples.append(report.sample) or True,
        normalities=SimpleNamespace(
            load=lambda stream: Normality(), save=lambda *_: None, erasures=lambda after: []
        ),
    )
    vocabulary = SimpleNamespace(names=["a thing"], concept_scores=lambda *_: {})
    with ThreadPoolExecutor(1) as decoders:
        memory, batcher = pipeline.concept_memory(1), Batcher(model, cores=1)
        workshop = Workshop(pipeline, holdings, vocabulary, memory, 224, batcher, decoders)
        workshop.samples, workshop.model = samples, model
        yield workshop


def test_an_extra_look_is_not_decoded_while_the_model_is_far_behind(workshop, tmp_path):
    packets = list(recorded(write_video(tmp_path / "a.mp4", [("cat", 3)])))
    sampler = Sampler(packets[0][0], 224, 0.7)
    positions = [sampler.ring.append(packet) for _, packet in packets]
    workshop.batcher.per_second = 1.0
    for _ in range(5):
        workshop.batcher.submit(np.zeros((224, 224, 3), np.uint8), 0, pressing=False)
    looker = Looker("a", sampler, workshop, Meter(), lambda: None)
    looker.add(Look(positions[10], extra=True))
    looker.add(Look(positions[20], extra=False))
    wait_for(lambda: sampler.last_picture())
    workshop.model.go.set()
    wait_for(lambda: workshop.samples)
    looker.stop()
    looker.join()
    assert sampler.decoder.decoded == 1


def test_the_changes_that_the_store_keeps_are_enough_to_know_every_region(workshop):
    standing, depth = region(Box(0, 0, 0.1, 0.1)), depth_for(workshop.memory)
    rememberer = Rememberer("a", workshop)
    rememberer.remember(seen("a", 0, 0.1, parts={standing: 1.0}))
    for step in range(1, 4 * depth):
        moving = region(Box(0.5, step / 100, 0.6, 0.9))
        rememberer.remember(seen("a", 2 * step, None, parts={standing: None, moving: 0.2}))
        board = Board(DIMENSIONS, depth)
        for sample in workshop.samples[-depth:]:
            board.add([sample])
        assert board.looks(Axis(), "a")[0].probability == pytest.approx(1)
