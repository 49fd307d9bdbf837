"""From a recipe to its query. It may run the text model."""

import hashlib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from streamd.core.combination import Combination
from streamd.core.formula import And, Not, Seen
from streamd.core.novelty import Unusual
from streamd.core.query import Query, probabilities
from streamd.core.sample import Encodings, Floats
from streamd.model.calibration import Calibration
from streamd.model.scoring import Phrase, PhraseQuery
from streamd.teaching.learning import TaughtQuery, blame
from streamd.teaching.likeness import ExampleQuery
from streamd.teaching.mixing import MixedQuery
from streamd.teaching.recipes import Analogy, Lacking, Likeness, Mix, Oddity, Recipe, Taught, Words

if TYPE_CHECKING:
    from streamd.model.phrases import QueryReader


@dataclass(frozen=True)
class Builder:
    reader: "QueryReader"
    embeddings: Mapping[str, Floats]
    calibration_for: Callable[[str], Calibration | None] = lambda text: None
    """One that stands in for the model's own, for this phrase."""

    def build(self, recipe: Recipe) -> Query:
        match recipe:
            case Words():
                return self._phrase(recipe)
            case Oddity():
                return Unusual(self.reader.vocabulary.embeddings.shape[1])
            case Likeness(examples):
                return ExampleQuery(_key(recipe), self._encodings(examples))
            case Mix(parts):
                named = [(_name(part), weight, self.build(part)) for weight, part in parts]
                return MixedQuery(_key(recipe), named)
            case Analogy():
                return self._analogy(recipe)
            case Lacking(subject, lacks):
                terms = {_name(each): self.build(each) for each in (subject, *lacks)}
                denied = (Not(Seen(_name(each))) for each in lacks)
                return Combination(And((Seen(_name(subject)), *denied)), terms)
            case Taught():
                return self._taught(recipe)

    def _phrase(self, words: Words) -> PhraseQuery:
        return self.reader.read(words.text, self.calibration_for(words.text))

    def _analogy(self, recipe: Analogy) -> Query:
        parts = [weight * self._phrase(each).phrase.embedding for weight, each in recipe.parts]
        embedding = np.sum(parts, axis=0)
        phrase = Phrase.of(
            _key(recipe), embedding / np.linalg.norm(embedding), self.reader.vocabulary
        )
        return PhraseQuery(replace(phrase, penalty=0.0), self.reader.calibration)

    def _taught(self, recipe: Taught) -> Query:
        pictures = replace(
            self._encodings(each.picture for each in recipe.answers),
            novelty=np.array([each.novelty for each in recipe.answers], np.float32),
        )
        priors = {term: self.build(prior) for term, prior in recipe.priors}
        scores = dict(zip(priors, probabilities(list(priors.values()), pictures), strict=True))
        shows = np.array([each.shows for each in recipe.answers], np.float32)
        targets = blame(recipe.formula, scores, shows)[recipe.term]
        return TaughtQuery(_key(recipe), priors[recipe.term], pictures, targets)

    def _encodings(self, pictures: Iterable[str]) -> Encodings:
        embeddings = np.stack([self.embeddings[each] for each in pictures])
        return Encodings.stack(self.reader.vocabulary.encodings(embeddings))


def _key(recipe: Recipe) -> str:
    """It starts with a capital, as no phrase's key does."""
    return f"{type(recipe).__name__} {hashlib.sha256(ascii(recipe).encode()).hexdigest()[:32]}"


def _name(recipe: Recipe) -> str:
    if isinstance(recipe, Mix):
        return " ".join(_name(part) for _, part in recipe.parts)
    return str(recipe)
