"""Scenes as Arrow tables."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from streamd.core.sample import STRONGEST_CONCEPTS, Encodings, Floats
from streamd.core.scenes import Scenes, Spans, Watch
from streamd.model.vocabulary import LOGIT_SCALE

SPAN = ["id", "stream", "region", "started", "ended"]
SCENE = [*SPAN, "vector", "signs", "novelty"]

WATCHES = pa.schema(
    {"id": pa.int64(), "stream": pa.string(), "started": pa.float64(), "ended": pa.float64()}
)

_SPARE = 8  # The index wants a multiple of eight.
_SIGNS = np.dtype(
    [
        ("log_partition", "<f4"),
        ("concept_ids", "<i2", STRONGEST_CONCEPTS),
        ("concept_logits", "<f4", STRONGEST_CONCEPTS),
    ]
)


def scene_schema(dimensions: int) -> pa.Schema:
    return pa.schema(
        [
            *WATCHES,
            ("region", pa.string()),
            ("vector", pa.list_(pa.float16(), dimensions + _SPARE)),
            ("signs", pa.binary(_SIGNS.itemsize)),
            ("novelty", pa.float32()),
            ("thumbnail", pa.binary()),
        ]
    )


def vectors(embeddings: Floats, log_partitions: Floats) -> Floats:
    """What the index holds: a phrase's score weighs both, so one product nearly gives it."""
    spare = np.zeros((len(embeddings), _SPARE), np.float32)
    spare[:, 0] = log_partitions / LOGIT_SCALE
    return np.hstack([embeddings, spare])


def direction(toward: Floats, for_log_partition: float) -> Floats:
    """Its product with a stored vector weighs the embedding and the log-partition as given."""
    weight = np.array([for_log_partition * LOGIT_SCALE**2], np.float32)
    found = vectors(toward[np.newaxis], weight)[0]
    return np.asarray(found / np.linalg.norm(found), np.float32)


def scene_rows(scenes: Scenes, thumbnails: Mapping[int, bytes]) -> pa.Table:
    spans, encodings = scenes.spans, scenes.encodings
    signs = np.empty(len(scenes), _SIGNS)
    for name in _SIGNS.names or ():
        signs[name] = getattr(encodings, name)
    halves = vectors(encodings.embedding, encodings.log_partition).astype(np.float16)
    schema = scene_schema(encodings.embedding.shape[1])
    columns = {
        "id": spans.ids,
        "stream": spans.streams,
        "started": spans.started,
        "ended": spans.ended,
        "region": spans.tracks,
        "vector": pa.FixedSizeListArray.from_arrays(halves.ravel(), halves.shape[1]),
        "signs": pa.Array.from_buffers(
            schema.field("signs").type, len(signs), [None, pa.py_buffer(signs.tobytes())]
        ),
        "novelty": encodings.novelty,
        "thumbnail": [thumbnails.get(each) for each in spans.ids.tolist()],
    }
    return pa.table(columns, schema)


def watch_rows(watches: Sequence[Watch]) -> pa.Table:
    return pa.Table.from_pylist(list(map(asdict, watches)), WATCHES)


def spans_of(rows: pa.Table) -> Spans:
    return Spans(
        rows["id"].to_numpy(),
        _names(rows["stream"]),
        _names(rows["region"]),
        rows["started"].to_numpy(),
        rows["ended"].to_numpy(),
    )


def scenes_of(rows: pa.Table) -> Scenes:
    vector, packed = rows["vector"].combine_chunks(), rows["signs"].combine_chunks()
    halves = vector.flatten().to_numpy().reshape(len(rows), vector.type.list_size)
    start = packed.offset * _SIGNS.itemsize
    signs = np.frombuffer(packed.buffers()[1] or b"", _SIGNS, len(rows), start)
    encodings = replace(
        Encodings.blank(len(rows), 0),
        embedding=halves[:, :-_SPARE].astype(np.float32),
        log_partition=signs["log_partition"],
        concept_ids=signs["concept_ids"].astype(np.int32),
        concept_logits=signs["concept_logits"],
        novelty=rows["novelty"].to_numpy(),
    )
    return Scenes(spans_of(rows), encodings)


def _names(column: pa.ChunkedArray) -> NDArray[Any]:
    """With one string for each name, however many rows have it."""
    coded = column.combine_chunks().dictionary_encode()
    names: NDArray[Any] = np.array(coded.dictionary.to_pylist(), object)[coded.indices.to_numpy()]
    return names
