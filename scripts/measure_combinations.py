"""Score combined queries against the plain phrases that say the same, on any labelled set.

    python scripts/measure_combinations.py SET_DIR... [--left-out FILE] [--cache FILE]

The labels of each combination follow from those of its two parts.
"""

import argparse
import itertools
import random
from dataclasses import replace
from pathlib import Path

import numpy as np

from streamd.core.sample import TICK
from streamd.evaluation.labels import Span, read_set
from streamd.evaluation.loading import loaded, read_all
from streamd.evaluation.playback import Playback
from streamd.evaluation.truth import Truth
from streamd.model.calibration import LeftOut
from streamd.settings import load_settings

PAIRS = 12
SHORTEST = 6
LIMIT = 40
"""Both in ticks."""


def then(first, second):
    """Each run of `second` that begins within the limit of `first` being seen without it."""
    found = np.zeros_like(second)
    for tick in range(1, len(second)):
        lately = (first & ~second)[max(0, tick - LIMIT) : tick].any(axis=0)
        found[tick] = second[tick] & (found[tick - 1] | (lately & ~second[tick - 1]))
    return found


FORMS = {
    "AND": ("{} AND {}", '"{} and {}"', np.logical_and),
    "OR": ("{} OR {}", '"{} or {}"', np.logical_or),
    "AND NOT": ("{} AND NOT {}", '"{} without {}"', lambda first, second: first & ~second),
    "THEN": (f"{{}} THEN {{}} WITHIN {LIMIT * TICK:g} s", '"{} then {}"', then),
}


def spans(query, truth, flags, sure):
    for place, stream in enumerate(truth.streams):
        edges = np.flatnonzero(np.diff(flags[:, place], prepend=False, append=False))
        for start, end in edges.reshape(-1, 2) * TICK:
            yield Span(stream, query, start, end, sure and end - start >= SHORTEST * TICK / 2)


def telling_pairs(truth: Truth, combine):
    """Those whose combination happens, and is not just one of its parts."""
    for first, second in itertools.permutations(range(len(truth.queries)), 2):
        parts = truth.relevant[first], truth.relevant[second]
        both = combine(*parts)
        if min(both.sum(), *((both != part).sum() for part in parts)) >= SHORTEST:
            yield first, second, both, truth.unsure[first] | truth.unsure[second]


def measure(playback, reader, fits):
    truth = playback.truth
    for form, (*wordings, combine) in FORMS.items():
        pairs = list(telling_pairs(truth, combine))
        pairs = random.Random(0).sample(pairs, min(PAIRS, len(pairs)))
        for wording in wordings if pairs else ():
            texts, labels = [], []
            for first, second, both, unsure in pairs:
                texts.append(text := wording.format(truth.queries[first], truth.queries[second]))
                labels += spans(text, truth, both & ~unsure, True)
                labels += spans(text, truth, unsure, False)
            derived = replace(playback.labelled, queries=texts, spans=labels)
            queries = read_all(reader, texts, derived.videos, fits)
            found = replace(playback, labelled=derived).again(queries).measure().overall
            shown = wording.format("A", "B")
            print(f"{form:8} {shown:24} {len(pairs)} pairs, TAP {found.tap:.2f}, F1 {found.f1:.2f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="+", type=Path)
    parser.add_argument("--left-out", type=Path)
    parser.add_argument("--cache", type=Path)
    arguments, settings = parser.parse_args(), load_settings()
    fits = arguments.left_out and LeftOut.read(settings.model, arguments.left_out)
    with loaded(settings, cache=arguments.cache) as (setup, reader):
        for folder in arguments.sets:
            print(folder.name)
            labelled = read_set(folder)
            queries = read_all(reader, labelled.queries, labelled.videos, fits)
            measure(Playback.of(labelled, queries, setup), reader, fits)
