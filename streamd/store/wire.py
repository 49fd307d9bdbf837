"""Samples and workers' reports as bytes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import msgpack
import numpy as np

from streamd.core.sample import Encoding, Floats, Sample
from streamd.core.views import WHOLE_PICTURE

Recount = dict[str, float]
"""A stream's strongest remembered concepts, strongest first."""


@dataclass(frozen=True, slots=True)
class Report:
    """A sample as its worker sends it."""

    sample: Sample
    concepts: Recount
    worker: str
    new_concepts: Sequence[str] = ()
    """What the picture shows that its stream normally does not, if it is unusual."""


_BEYOND_FORMAT_1: list[Any] = [{}, "colour", []]


def pack_vector(vector: Floats) -> bytes:
    return vector.astype("<f2").tobytes()


def unpack_vector(data: bytes) -> Floats:
    return np.frombuffer(data, "<f2").astype(np.float32)


def pack_report(report: Report) -> bytes:
    sample = report.sample
    fields = (sample.stream, WHOLE_PICTURE, sample.time, sample.shown_at, _pack(sample.encoding))
    parts = {view: _pack(encoding) for view, encoding in sample.parts.items()}
    later = parts, sample.light, report.new_concepts
    return bytes(msgpack.packb((*fields, report.concepts, report.worker, *later)))


def unpack_report(data: bytes) -> Report:
    stream, _, time, shown_at, whole, concepts, worker, *later = msgpack.unpackb(data)
    packed, light, new_concepts = later or _BEYOND_FORMAT_1
    parts = {view: _unpack(encoding) for view, encoding in packed.items()}
    sample = Sample(stream, time, shown_at, _unpack(whole), parts, light)
    return Report(sample, concepts, worker, tuple(new_concepts))


def _pack(encoding: Encoding | None) -> tuple[object, ...] | None:
    if encoding is None:
        return None
    return (
        pack_vector(encoding.embedding),
        float(encoding.log_partition),
        encoding.concept_ids.astype("<i4").tobytes(),
        encoding.concept_logits.astype("<f4").tobytes(),
        float(encoding.novelty),
    )


def _unpack(packed: list[Any] | None) -> Encoding | None:
    if packed is None:
        return None
    embedding, log_partition, ids, logits, *novelty = packed  # Format 1 has none.
    concepts = np.frombuffer(ids, "<i4"), np.frombuffer(logits, "<f4")
    return Encoding(unpack_vector(embedding), log_partition, *concepts, *novelty)
