"""Which streams deserve a look sooner than their next regular one."""

import numpy as np
from numpy.typing import NDArray

from streamd.core.alerting import FIRING_MARKS, beyond_doubt
from streamd.core.sample import Floats

NEAR_MARK = 0.25
"""Evidence from here until it is beyond doubt may tip over with one more look."""


def near_mark(evidence: Floats) -> NDArray[np.bool_]:
    return (evidence >= NEAR_MARK) & (evidence < beyond_doubt(FIRING_MARKS["normal"]))
