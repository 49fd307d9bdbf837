"""What each stream normally shows, kept for its next connection or worker."""

from dataclasses import astuple

import msgpack
import numpy as np

from streamd.core.novelty import NoveltyModel, Prototype
from streamd.core.scenes import Period
from streamd.store import keys
from streamd.store.connection import Client
from streamd.store.history_state import Erasure, erasures_in

_SAVE = f"""
local unheeded = redis.call('XRANGE', '{keys.ERASURES}', '(' .. ARGV[3], '+', 'COUNT', 1)
if #unheeded == 0 and redis.call('HEXISTS', '{keys.STREAMS}', ARGV[1]) == 1 then
    redis.call('SET', KEYS[1], ARGV[2])
end
"""


class NoveltyStore:
    """An embedding is kept in a byte a number, which moves a cosine by less than 0.002."""

    def __init__(self, client: Client, model: str) -> None:
        self._client, self._model = client, model
        self._save = client.register_script(_SAVE)

    def load(self, stream: str) -> NoveltyModel:
        if stored := self._client.get(keys.normality(stream)):
            model, learnt = _load(stored)
            if model == self._model:
                return learnt
        return NoveltyModel()

    def save(self, stream: str, learnt: NoveltyModel, erased: str) -> None:
        """Unless an erasure has come since `erased`, the last that it has heeded."""
        self._save([keys.normality(stream)], [stream, _dump(self._model, learnt), erased])

    def erasures(self, after: str) -> list[Erasure]:
        return erasures_in(self._client.xrange(keys.ERASURES, f"({after}"))


def without(stored: bytes, period: Period) -> bytes:
    """A stored novelty model, less what it learnt in the period."""
    model, learnt = _load(stored)
    learnt.forget(period.since, period.until)
    return _dump(model, learnt)


def _load(stored: bytes) -> tuple[str, NoveltyModel]:
    model, age, time, surprises, views = msgpack.unpackb(stored)
    views = [_unpack(*view) for view in views]
    return model, NoveltyModel(age, time, list(map(tuple, surprises)), views)


def _dump(model: str, learnt: NoveltyModel) -> bytes:
    views = list(map(_pack, learnt.views))
    return bytes(msgpack.packb((model, learnt.age, learnt.time, learnt.surprises, views)))


def _pack(view: Prototype) -> tuple[object, ...]:
    embedding, *rest = astuple(view)
    return np.rint(embedding * 127 / np.abs(embedding).max()).astype(np.int8).tobytes(), *rest


def _unpack(data: bytes, *rest: object) -> Prototype:
    embedding = np.frombuffer(data, np.int8).astype(np.float32)
    return Prototype(embedding / np.linalg.norm(embedding), *rest)  # type: ignore[arg-type]
