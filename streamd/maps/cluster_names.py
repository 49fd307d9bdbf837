"""Name each cluster after the concepts that set it apart."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from streamd.core.sample import Encodings

_WORDS = 2


def cluster_names(
    encodings: Encodings, clusters: NDArray[np.intp], names: Sequence[str]
) -> list[str]:
    shares = np.exp(encodings.concept_logits - encodings.log_partition[:, np.newaxis])
    means = np.zeros((clusters.max() + 1, len(names)))
    np.add.at(means, (clusters[:, np.newaxis], encodings.concept_ids), np.sqrt(shares))
    means /= np.bincount(clusters)[:, np.newaxis]
    others = (means.sum(axis=0) - means) / max(1, len(means) - 1)
    strongest = np.argsort(others - means, kind="stable")[:, :_WORDS]
    return [", ".join(names[concept] for concept in row) for row in strongest]
