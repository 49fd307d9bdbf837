"""Fits the shipped calibration to labelled sets, and writes it into the package."""

import argparse
from pathlib import Path

import platformdirs

from streamd.evaluation.calibrate import Gatherer, progress
from streamd.evaluation.labels import read_set
from streamd.model.cache import EmbeddingCache
from streamd.model.calibration import CALIBRATION_FILE, WEIGHT_NAMES, Calibration, LeftOut
from streamd.model.fitting import Cases, fit
from streamd.model.towers import PictureTower, TextTower
from streamd.model.vocabulary import Vocabulary
from streamd.model.weights import DEFAULT_MODEL, SHIPPED_DIR


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", type=Path, nargs="+", metavar="SET_DIR")
    parser.add_argument("--output", type=Path, default=SHIPPED_DIR / CALIBRATION_FILE)
    parser.add_argument("--left-out", type=Path, help="write each query's fit without it here")
    cache = platformdirs.user_cache_path("streamd") / "embeddings.sqlite"
    parser.add_argument("--cache", type=Path, default=cache)
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    sets = [read_set(folder) for folder in arguments.sets]
    blank = Calibration(DEFAULT_MODEL, dict.fromkeys(WEIGHT_NAMES, 0.0))
    towers = PictureTower(DEFAULT_MODEL), TextTower(DEFAULT_MODEL)
    with progress() as report, EmbeddingCache(arguments.cache, towers[0].name) as cache:
        vocabulary = Vocabulary.load(DEFAULT_MODEL, SHIPPED_DIR)
        cases = Gatherer(*towers, vocabulary, cache, report).gather(sets)
        calibration = fit(Cases.join(list(cases.values())), blank)
        calibration.save(arguments.output)
        if arguments.left_out:
            fits: dict[str, Calibration] = {}
            for phrase in cases:
                report("Leaving each query out", len(fits), len(cases))
                rest = Cases.join([each for other, each in cases.items() if other != phrase])
                fits[phrase] = fit(rest, blank, start=calibration)
            LeftOut(fits).save(arguments.left_out)
    print(f"{len(cases)} phrases: {dict(calibration.weights)}")


if __name__ == "__main__":
    main()
