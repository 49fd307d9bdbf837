"""The probability that a view shows a phrase: a logistic function of weighed signs."""

from collections.abc import Mapping

import numpy as np

from streamd.core.odds import chance
from streamd.core.regions import products
from streamd.core.sample import Encoding, Encodings, Floats
from streamd.model.calibration import FACTORS, Calibration
from streamd.model.signs import Phrase, Signs


class PhraseQuery:
    """A view that was stored with no regions is scored by weights of its own."""

    def __init__(self, phrase: Phrase, calibration: Calibration) -> None:
        self.phrase, self.key = phrase, phrase.text
        self._whole_weights, self._weights = calibration.weights, calibration.region_weights
        self._profile = phrase.profile if self._weights else None
        self.directions = phrase.directions
        if self._profile:
            region_axis = _weighed(phrase.region_axes(), self._weights)
            self._code_axis = self._profile.decoder @ region_axis
            self._code_offset = float(self._profile.mean @ region_axis)

    def probabilities(self, cosines: Floats, encodings: Encodings) -> Floats:
        return chance(self.log_odds(cosines, encodings).max(axis=1))

    def log_odds(self, cosines: Floats, encodings: Encodings) -> Floats:
        """Encodings by regions: what each view's would be, were that region its best."""
        signs, regions = self.phrase.view_signs(cosines, encodings), encodings.regions
        if not self._profile or not (usable := encodings.basis == self._profile.basis).any():
            return np.broadcast_to(self._without_regions(signs), regions.shape)
        view = _weighed(signs, self._weights) - self.phrase.penalty
        odds = products(regions, self._code_axis)
        odds += _weighed(self.phrase.region_signs(regions), self._weights)
        odds += view[:, np.newaxis] + self._code_offset
        odds[regions["area"] == 0] = -np.inf
        if not usable.all():
            odds[~usable] = self._without_regions(signs)[~usable]
        return odds

    def best_signs(self, encodings: Encodings) -> Signs:
        """Every sign of each view and of its best region. The views must have regions."""
        phrase, profile = self.phrase, self._profile
        assert profile
        cosines = encodings.embedding @ self.directions.T
        best = self.log_odds(cosines, encodings).argmax(axis=1)
        regions = encodings.regions[np.arange(len(best)), best]
        signs = phrase.view_signs(cosines, encodings) | phrase.region_signs(regions)
        axes = phrase.region_axes()
        return signs | {name: profile.products(regions, axis) for name, axis in axes.items()}

    def factors(self, encoding: Encoding) -> dict[str, float]:
        """The terms that sum to this view's log-odds."""
        one = Encodings.stack([encoding])
        if self._profile and encoding.basis == self._profile.basis:
            signs, weights = self.best_signs(one), self._weights
        else:
            signs = self.phrase.view_signs(one.embedding @ self.directions.T, one)
            weights = self._whole_weights
        factors = {
            words: float(np.sum(_weighed({name: signs[name] for name in present}, weights)))
            for words, names in FACTORS.items()
            if (present := signs.keys() & weights.keys() & set(names))
        }
        factors["the text looks like gibberish"] = -self.phrase.penalty
        return {words: value for words, value in factors.items() if value}

    def _without_regions(self, signs: Signs) -> Floats:
        return (_weighed(signs, self._whole_weights) - self.phrase.penalty)[:, np.newaxis]


def _weighed(signs: Mapping[str, Floats | float], weights: Mapping[str, float]) -> Floats:
    return np.asarray(
        sum(weights[name] * signs[name] for name in weights if name in signs), np.float32
    )
