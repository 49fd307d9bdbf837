"""Measures a replay of a labelled set, each query scored by the fit that left it out."""

import argparse
import json
from pathlib import Path

from streamd.cli.replay import choose_cache
from streamd.evaluation.labels import read_absent, read_set
from streamd.evaluation.loading import loaded
from streamd.evaluation.playback import Playback
from streamd.model.calibration import LeftOut
from streamd.settings import load_settings


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set_dir", type=Path)
    parser.add_argument("left_out", type=Path, help="from fit_calibration.py --left-out")
    parser.add_argument("--absent", type=Path, help="more queries, which are present nowhere")
    parser.add_argument("--cache", type=Path)
    arguments = parser.parse_args()

    settings, labelled = load_settings(), read_set(arguments.set_dir)
    left_out = LeftOut.read(settings.model, arguments.left_out)
    texts = labelled.queries + (read_absent(arguments.absent, labelled) if arguments.absent else [])
    with loaded(settings, cache=choose_cache(arguments.cache, no_cache=False)) as (setup, reader):
        queries = {text: reader.read(text, left_out.for_query(text)) for text in texts}
        result = Playback.of(labelled, queries, setup).measure()
    print(json.dumps(vars(result.overall)))
    for text, runs in result.runs.items():
        for run in runs:
            if run.verdict == "false":
                print(f"false alert: {text!r} on {run.stream} at {run.start} s")


if __name__ == "__main__":
    main()
