"""Embeds streamd/model/data/vocabulary.txt with the default model, into the file beside it."""

from streamd.evaluation.calibrate import build_vocabulary, progress
from streamd.model.towers import TextTower
from streamd.model.weights import DEFAULT_MODEL, SHIPPED_DIR

if __name__ == "__main__":
    with progress() as report:
        build_vocabulary(DEFAULT_MODEL, TextTower(DEFAULT_MODEL), report).save(SHIPPED_DIR)
