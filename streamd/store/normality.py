"""What each stream normally shows, kept for its next connection or worker."""

from dataclasses import astuple

import msgpack
import numpy as np

from streamd.core.novelty import Normality, View
from streamd.core.scenes import Period
from streamd.store import keys
from streamd.store.connection import Client
from streamd.store.history_notes import ERASURES, Erasure, erasures_in

_SAVE = f"""
local unheeded = redis.call('XRANGE', '{ERASURES}', '(' .. ARGV[3], '+', 'COUNT', 1)
if #unheeded == 0 and redis.call('HEXISTS', '{keys.STREAMS}', ARGV[1]) == 1 then
    redis.call('SET', KEYS[1], ARGV[2])
end
"""


class Normalities:
    """An embedding is kept in a byte a number, which moves a cosine by less than 0.002."""

    def __init__(self, client: Client, model: str) -> None:
        self._client, self._model = client, model
        self._save = client.register_script(_SAVE)

    def load(self, stream: str) -> Normality:
        if stored := self._client.get(keys.normality(stream)):
            model, normality = _load(stored)
            if model == self._model:
                return normality
        return Normality()

    def save(self, stream: str, normality: Normality, erased: str) -> None:
        """Unless an erasure has come since `erased`, the last that it has heeded."""
        self._save([keys.normality(stream)], [stream, _dump(self._model, normality), erased])

    def erasures(self, after: str) -> list[Erasure]:
        return erasures_in(self._client.xrange(ERASURES, f"({after}"))


def without(stored: bytes, period: Period) -> bytes:
    """A stored normality, less what it learnt in the period."""
    model, normality = _load(stored)
    normality.forget(period.since, period.until)
    return _dump(model, normality)


def _load(stored: bytes) -> tuple[str, Normality]:
    model, age, time, surprises, views = msgpack.unpackb(stored)
    views = [_unpack(*view) for view in views]
    return model, Normality(age, time, list(map(tuple, surprises)), views)


def _dump(model: str, normality: Normality) -> bytes:
    views = list(map(_pack, normality.views))
    return bytes(msgpack.packb((model, normality.age, normality.time, normality.surprises, views)))


def _pack(view: View) -> tuple[object, ...]:
    embedding, *rest = astuple(view)
    return np.rint(embedding * 127 / np.abs(embedding).max()).astype(np.int8).tobytes(), *rest


def _unpack(data: bytes, *rest: object) -> View:
    embedding = np.frombuffer(data, np.int8).astype(np.float32)
    return View(embedding / np.linalg.norm(embedding), *rest)  # type: ignore[arg-type]
