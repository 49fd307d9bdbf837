"""Embeds streamd/model/data/vocabulary.txt with the default model, into the file beside it."""

import numpy as np
from rich.progress import track

from streamd.model.towers import TEXT_BATCH, TextTower
from streamd.model.vocabulary import Vocabulary, listing
from streamd.model.weights import DEFAULT_MODEL, SHIPPED_DIR


def main() -> None:
    tower, names = TextTower(DEFAULT_MODEL), listing().names
    starts = track(range(0, len(names), TEXT_BATCH), "Embedding the vocabulary")
    embeddings = [tower.embed(names[start : start + TEXT_BATCH]) for start in starts]
    Vocabulary(DEFAULT_MODEL, np.concatenate(embeddings)).save(SHIPPED_DIR)


if __name__ == "__main__":
    main()
