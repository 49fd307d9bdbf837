"""Why a rule would or would not fire, in a sentence."""

from streamd.core.alerting import FIRING_MARKS, GONE, Sensitivity


def verdict(evidence: float, sensitivity: Sensitivity) -> str:
    mark = FIRING_MARKS[sensitivity]
    if evidence >= mark:
        return f"It fires: the evidence, {evidence:.2f}, has reached the mark of {mark:.2f}."
    short = f"It does not fire: the evidence, {evidence:.2f}, is under the mark of {mark:.2f}."
    if keener := [name for name, other in FIRING_MARKS.items() if other <= evidence]:
        return f"{short} It would fire at {keener[0]} sensitivity."
    if evidence >= GONE:
        return f"{short} The model is unsure; an alert that is already firing would go on."
    return f"{short} The model does not see it."
