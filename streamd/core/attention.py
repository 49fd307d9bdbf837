"""Which streams deserve a look sooner than their next regular one."""

import numpy as np
from numpy.typing import NDArray

from streamd.core.alerting import FIRING_MARKS
from streamd.core.sample import Floats

NEAR_MARK = 0.25
"""Evidence from here up to the highest mark may tip over with one more look."""


def near_mark(evidence: Floats) -> NDArray[np.bool_]:
    return (evidence >= NEAR_MARK) & (evidence < FIRING_MARKS["low"])
