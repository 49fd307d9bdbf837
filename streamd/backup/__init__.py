"""Move everything that a user made: the store, the evidence, the history and calibrations."""
