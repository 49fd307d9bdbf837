"""Turns what a user types into a query."""

import threading
from collections import OrderedDict
from collections.abc import Sequence
from pathlib import Path

from streamd.core.sample import Floats
from streamd.model.calibration import Calibration
from streamd.model.scoring import Phrase, PhraseQuery
from streamd.model.towers import TextTower
from streamd.model.vocabulary import Vocabulary, listing
from streamd.model.wording import plain_phrase

CACHED_QUERIES = 2048


class QueryReader:
    """Safe to share between threads."""

    def __init__(self, model: str, data_dir: Path, capacity: int = CACHED_QUERIES) -> None:
        self.calibration = Calibration.load(model, data_dir)
        self.vocabulary = Vocabulary.load(model, data_dir)
        self._tower = TextTower(model)
        self._capacity = capacity
        self._queries: OrderedDict[str, PhraseQuery] = OrderedDict()
        # Two locks, so that a known query never waits for a new one.
        self._queries_lock = threading.Lock()
        self._tower_lock = threading.Lock()
        # The first pass reads the weights from disk: let no user wait for that.
        self._tower.embed([""])

    def read(self, text: str, calibration: Calibration | None = None) -> PhraseQuery:
        """At most one pass of the model. `calibration` stands in for the model's own."""
        plain = plain_phrase(text)
        query = self._recall(plain) or self._learn(plain)
        return query if calibration is None else PhraseQuery(query.phrase, calibration)

    def cached(self, text: str) -> PhraseQuery | None:
        """The query if it has been read lately. Never runs the model."""
        return self._recall(plain_phrase(text))

    def embed_concept(self, name: str) -> Floats:
        """An embedding that can be compared with the vocabulary's."""
        return self._embed(plain_phrase(name))

    def embed_texts(self, texts: Sequence[str]) -> Floats:
        """The model's own unit embeddings of these texts, in lower case."""
        with self._tower_lock:
            return self._tower.embed(texts)

    def _recall(self, phrase: str) -> PhraseQuery | None:
        with self._queries_lock:
            if phrase in self._queries:
                self._queries.move_to_end(phrase)
            return self._queries.get(phrase)

    def _embed(self, phrase: str) -> Floats:
        if phrase in listing().ids:
            return self.vocabulary.embeddings[listing().ids[phrase], :]
        return self.embed_texts([phrase])[0, :]

    def _learn(self, phrase: str) -> PhraseQuery:
        known = Phrase.of(phrase, self._embed(phrase), self.vocabulary)
        with self._queries_lock:
            query = self._queries.setdefault(phrase, PhraseQuery(known, self.calibration))
            if len(self._queries) > self._capacity:
                self._queries.popitem(last=False)
        return query
