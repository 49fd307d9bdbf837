"""The probability that a picture shows a phrase: a logistic function of a few signs."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from streamd.core.sample import Encoding, Encodings, Floats
from streamd.model.calibration import Calibration
from streamd.model.vocabulary import LOGIT_SCALE, Vocabulary, listing
from streamd.model.wording import is_one_word

KINDS_HEEDED = 16
BLANKS_HEEDED = 4
"""How many of a picture's strongest concepts are searched. More cost time and change nothing."""

BLANK = "blank screen"

SAME_MEANING = 0.5
NO_NEARER = 0.06
"""A word this near a broad name, and hardly nearer any other concept, is its synonym."""

NONSENSE_READINGS = (0.3, 0.5)
NONSENSE_PENALTY = 12.0
"""Log-odds that gibberish loses, from none at the lower reading to all at the higher."""

GAUGE_SCALE = 10.0
"""Brings a cosine between texts to about the spread of the other signs."""

_FACTOR_NAMES = {
    **dict.fromkeys(("base", "breadth", "emptiness"), "starting odds for a phrase this broad"),
    "likeness": "likeness to the phrase",
    "rivals": "other concepts that fit the picture",
    "kinds": "kinds of it in view",
    "blank": "the picture looks blank",
}


@dataclass(frozen=True)
class Phrase:
    """What is known of a phrase before any picture or calibration."""

    text: str
    embedding: Floats
    breadth: float
    emptiness: float
    penalty: float
    kinds: Floats | None
    """For a broad phrase, 1 for each concept that shows it."""
    blanks: Floats | None
    """1 for each concept of a picture of nothing. None if such a picture is what is asked for."""

    @classmethod
    def of(cls, text: str, embedding: Floats, vocabulary: Vocabulary) -> Self:
        readings = vocabulary.gauges.read(embedding)
        closeness = vocabulary.closeness(embedding)
        is_concept = text in listing().ids
        meaning = text if is_concept else _broad_meaning(text, closeness)
        nonsense = 0.0 if is_concept else np.interp(readings.nonsense, NONSENSE_READINGS, (0, 1))
        blanks = listing().kinds[BLANK]
        return cls(
            text,
            embedding,
            GAUGE_SCALE * readings.breadth,
            GAUGE_SCALE * readings.emptiness,
            NONSENSE_PENALTY * float(nonsense),
            listing().kinds.get(meaning),
            None if blanks[closeness.argmax()] else blanks,
        )

    def signs(self, cosines: Floats, encodings: Encodings) -> dict[str, Floats | float]:
        """What a calibration weighs, by the name of the weight. One that is left out is zero."""
        signs: dict[str, Floats | float] = {
            "base": 1.0,
            "breadth": self.breadth,
            "emptiness": self.emptiness,
            "likeness": LOGIT_SCALE * cosines,
            "rivals": encodings.log_partition,
        }
        if self.kinds is not None:
            signs["kinds"] = _share(self.kinds, encodings, KINDS_HEEDED)
        if self.blanks is not None:
            signs["blank"] = _share(self.blanks, encodings, BLANKS_HEEDED)
        return signs


class PhraseQuery:
    def __init__(self, phrase: Phrase, calibration: Calibration) -> None:
        self.phrase = phrase
        self.key = phrase.text
        self.directions = phrase.embedding[np.newaxis]
        self._weights = calibration.weights

    def probabilities(self, cosines: Floats, encodings: Encodings) -> Floats:
        log_odds: Floats | float = -self.phrase.penalty
        for name, sign in self.phrase.signs(cosines[:, 0], encodings).items():
            log_odds = log_odds + self._weights[name] * sign
        # Small probabilities stay distinct, so that streams that do not match still rank.
        return np.asarray(1 / (1 + np.exp(np.minimum(-log_odds, 80))), np.float32)

    def factors(self, encoding: Encoding) -> dict[str, float]:
        """The terms that sum to this picture's log-odds."""
        signs = self.phrase.signs(self.directions @ encoding.embedding, Encodings.stack([encoding]))
        factors: dict[str, float] = {}
        for name, sign in signs.items():
            words = _FACTOR_NAMES[name]
            factors[words] = factors.get(words, 0.0) + self._weights[name] * float(np.sum(sign))
        if self.phrase.penalty:
            factors["the text looks like gibberish"] = -self.phrase.penalty
        return factors


def _broad_meaning(text: str, closeness: Floats) -> str:
    """The broad name that a word stands for, as "perro" does for "dog", or else the text itself."""
    if not is_one_word(text):
        return text
    near = {name: closeness[listing().ids[name]] for name in listing().kinds}
    name = max(near, key=near.__getitem__)
    return name if near[name] >= max(SAME_MEANING, closeness.max() - NO_NEARER) else text


def _share(members: Floats, encodings: Encodings, heeded: int) -> Floats:
    """How much of each picture's softmax over the vocabulary falls on these concepts."""
    shares = encodings.concept_logits[:, :heeded] - encodings.log_partition[:, np.newaxis]
    np.exp(shares, out=shares)
    counted = members.take(encodings.concept_ids[:, :heeded])
    share: Floats = np.einsum("ij,ij->i", shares, counted)
    return share
