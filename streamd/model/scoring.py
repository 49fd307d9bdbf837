"""The probability that a picture shows a phrase."""

import numpy as np

from streamd.core.sample import Encoding, Encodings, Floats
from streamd.model.calibration import Calibration
from streamd.model.vocabulary import LOGIT_SCALE, Vocabulary


class PhraseQuery:
    def __init__(
        self, phrase: str, embedding: Floats, vocabulary: Vocabulary, calibration: Calibration
    ) -> None:
        self.key = phrase
        self.directions = embedding[None]
        self._breadth = float((vocabulary.embeddings @ embedding).mean())
        self._weights = calibration.weights

    def probabilities(self, cosines: Floats, encodings: Encodings) -> Floats:
        logit = sum(self._terms(cosines, encodings).values())
        return np.asarray(0.5 + 0.5 * np.tanh(logit / 2), np.float32)

    def factors(self, encoding: Encoding) -> dict[str, float]:
        """The terms that sum to this picture's log-odds."""
        encodings = Encodings.stack([encoding])
        terms = self._terms(encodings.embedding @ self.directions.T, encodings)
        return {name: float(np.sum(term)) for name, term in terms.items()}

    def _terms(self, cosines: Floats, encodings: Encodings) -> dict[str, Floats | float]:
        logits, weights = LOGIT_SCALE * cosines[:, 0], self._weights
        return {
            "starting odds for this phrase": weights["base"] + weights["breadth"] * self._breadth,
            "likeness to the phrase": weights["likeness"] * logits,
            "lead over other concepts": weights["lead"] * (logits - encodings.log_partition),
        }
