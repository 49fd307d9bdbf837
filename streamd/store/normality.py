"""What each stream normally shows, kept for its next connection or worker."""

from dataclasses import astuple

import msgpack
import numpy as np

from streamd.core.novelty import Normality, View
from streamd.store import keys
from streamd.store.connection import Client

_SAVE = f"""
if redis.call('HEXISTS', '{keys.STREAMS}', ARGV[1]) == 1 then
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
            model, age, time, surprises, views = msgpack.unpackb(stored)
            if model == self._model:
                return Normality(
                    age, time, list(map(tuple, surprises)), [_unpack(*view) for view in views]
                )
        return Normality()

    def save(self, stream: str, normality: Normality) -> None:
        views = list(map(_pack, normality.views))
        fields = self._model, normality.age, normality.time, normality.surprises, views
        self._save([keys.normality(stream)], [stream, msgpack.packb(fields)])


def _pack(view: View) -> tuple[object, ...]:
    embedding, *rest = astuple(view)
    return np.rint(embedding * 127 / np.abs(embedding).max()).astype(np.int8).tobytes(), *rest


def _unpack(data: bytes, *rest: object) -> View:
    embedding = np.frombuffer(data, np.int8).astype(np.float32)
    return View(embedding / np.linalg.norm(embedding), *rest)  # type: ignore[arg-type]
