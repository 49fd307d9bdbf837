"""Samples and workers' reports as bytes."""

from dataclasses import dataclass

import msgpack
import numpy as np

from streamd.core.sample import Encoding, Floats, Sample
from streamd.records.base import Record

Recount = dict[str, float]
"""A stream's strongest remembered concepts, strongest first."""


@dataclass(frozen=True, slots=True)
class Report:
    """A sample as its worker sends it."""

    sample: Sample
    concepts: Recount
    worker: str


class WorkerInfo(Record):
    name: str
    device: str
    precision: str
    streams: int
    decoded: int = 0
    gated: int = 0
    encoded: int = 0
    dropped: int = 0
    behind: bool = False
    encodes_per_second: float | None = None
    """What it could do flat out, judged from its latest batches."""


def pack_vector(vector: Floats) -> bytes:
    return vector.astype("<f2").tobytes()


def unpack_vector(data: bytes) -> Floats:
    return np.frombuffer(data, "<f2").astype(np.float32)


def pack_report(report: Report) -> bytes:
    sample, packed = report.sample, None
    if encoding := sample.encoding:
        packed = (
            pack_vector(encoding.embedding),
            float(encoding.log_partition),
            encoding.concept_ids.astype("<i4").tobytes(),
            encoding.concept_logits.astype("<f4").tobytes(),
            float(encoding.novelty),
        )
    fields = (sample.stream, sample.region, sample.time, sample.shown_at, packed)
    return bytes(msgpack.packb((*fields, report.concepts, report.worker)))


def unpack_report(data: bytes) -> Report:
    stream, region, time, shown_at, packed, concepts, worker = msgpack.unpackb(data)
    encoding = None
    if packed:
        embedding, log_partition, ids, logits, *novelty = packed  # 0.1.0 stored none.
        encoding = Encoding(
            unpack_vector(embedding),
            log_partition,
            np.frombuffer(ids, "<i4"),
            np.frombuffer(logits, "<f4"),
            *novelty,
        )
    return Report(Sample(stream, time, shown_at, encoding, region), concepts, worker)
