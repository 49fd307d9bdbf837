"""The probability that a view shows a phrase: a logistic function of weighed features."""

from collections.abc import Mapping

import numpy as np

from streamd.core.odds import chance
from streamd.core.regions import products
from streamd.core.sample import Encoding, Encodings, Floats
from streamd.model.calibration import FACTORS, Calibration
from streamd.model.features import Features, Phrase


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
        (features, alone), regions = self._view_features(cosines, encodings), encodings.regions
        if not self._profile or not (usable := encodings.basis == self._profile.basis).any():
            return np.broadcast_to(alone[:, np.newaxis], regions.shape)
        view = _weighed(features, self._weights) - self.phrase.penalty
        view -= self.phrase.crowd_penalty(encodings)
        odds = products(regions, self._code_axis)
        odds += _weighed(self.phrase.region_features(regions), self._weights)
        odds += view[:, np.newaxis] + self._code_offset
        odds[regions["area"] == 0] = -np.inf
        if not usable.all():
            odds[~usable] = alone[~usable, np.newaxis]
        return odds

    def best_features(self, encodings: Encodings) -> Features:
        """Every feature of each view and of its best region. The views must have regions."""
        phrase, profile = self.phrase, self._profile
        assert profile
        cosines = encodings.embedding @ self.directions.T
        best = self.log_odds(cosines, encodings).argmax(axis=1)
        regions = encodings.regions[np.arange(len(best)), best]
        features = self._view_features(cosines, encodings)[0] | phrase.region_features(regions)
        axes = phrase.region_axes()
        return features | {name: profile.products(regions, axis) for name, axis in axes.items()}

    def factors(self, encoding: Encoding) -> dict[str, float]:
        """The terms that sum to this view's log-odds."""
        one = Encodings.stack([encoding])
        if self._profile and encoding.basis == self._profile.basis:
            features, weights = self.best_features(one), self._weights
        else:
            features = self.phrase.view_features(one.embedding @ self.directions.T, one)
            weights = self._whole_weights
        factors = {
            words: float(np.sum(_weighed({name: features[name] for name in present}, weights)))
            for words, names in FACTORS.items()
            if (present := features.keys() & weights.keys() & set(names))
        }
        if weights is self._weights:
            factors["it is one of several things that move"] = -float(
                self.phrase.crowd_penalty(one)[0]
            )
        factors["the text looks like gibberish"] = -self.phrase.penalty
        return {words: value for words, value in factors.items() if value}

    def _view_features(self, cosines: Floats, encodings: Encodings) -> tuple[Features, Floats]:
        """And each view's log-odds without its regions, which count as a feature if high."""
        features = self.phrase.view_features(cosines, encodings)
        alone = _weighed(features, self._whole_weights) - self.phrase.penalty
        return features | {"plain_to_see": np.logaddexp(0, alone)}, alone


def _weighed(features: Mapping[str, Floats | float], weights: Mapping[str, float]) -> Floats:
    return np.asarray(
        sum(weights[name] * features[name] for name in weights if name in features), np.float32
    )
