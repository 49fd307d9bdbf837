"""From labelled sets to a calibration."""

import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn

from streamd.core.sample import Encodings, Floats
from streamd.errors import InvalidError
from streamd.evaluation.labels import LabelledSet
from streamd.evaluation.recordings import packets
from streamd.evaluation.terminal import LOG_INTERVAL
from streamd.model.cache import EmbeddingCache
from streamd.model.calibration import Calibration
from streamd.model.fitting import Cases, Flags, fit
from streamd.model.scoring import Phrase
from streamd.model.towers import TEXT_BATCH, PictureTower, TextTower
from streamd.model.vocabulary import Vocabulary
from streamd.model.weights import DEFAULT_MODEL
from streamd.model.wording import plain_phrase
from streamd_workers.packets.decoding import Decoder, Picture
from streamd_workers.packets.ring import Ring

Report = Callable[[str, float, float], None]
"""Takes what is being done, how much of it is done, and how much there is."""

SHIPPED_EVENTS = 100
"""A set with this many labelled events counts as much as the shipped calibration does."""

FEWEST_QUERIES = 5
"""Present queries that a model with no shipped calibration needs. Fewer tell nothing of breadth."""

FOLDS = 5

_TIME_SLACK = 0.01


@dataclass(frozen=True)
class Outcome:
    calibration: Calibration
    queries: int
    events: int
    trust_in_shipped: float
    loss_before: float | None
    """Mean log loss of the shipped calibration, if the model has one."""
    loss_after: float | None
    """Mean log loss with each query scored by a fit without it, if there are several."""


class Gatherer:
    """Pairs a picture of every second of a set's videos with each of its queries."""

    def __init__(
        self,
        pictures: PictureTower,
        texts: TextTower,
        vocabulary: Vocabulary,
        cache: EmbeddingCache | None,
        report: Report,
    ) -> None:
        self._pictures = pictures
        self._texts = texts
        self._vocabulary = vocabulary
        self._cache = cache
        self._report = report

    def gather(self, sets: Sequence[LabelledSet]) -> dict[str, Cases]:
        """By plain phrase, so that two wordings of one query are left out of a fit together."""
        phrases = sorted({plain_phrase(query) for each in sets for query in each.queries})
        embeddings = _embed_texts(self._texts, phrases, self._report, "Reading the queries")
        known = {
            text: Phrase.of(text, embedding, self._vocabulary)
            for text, embedding in zip(phrases, embeddings, strict=True)
        }
        parts: dict[str, list[Cases]] = defaultdict(list)
        for labelled in sets:
            times, encodings = self._encode(labelled)
            for query in labelled.queries:
                phrase = known[plain_phrase(query)]
                present = _covered(labelled, query, times, sure=True)
                absent = ~present & ~_covered(labelled, query, times, sure=False)
                parts[phrase.text].append(Cases.of(phrase, encodings, present, absent))
        return {text: Cases.join(cases) for text, cases in parts.items()}

    def _encode(self, labelled: LabelledSet) -> tuple[dict[str, Floats], Encodings]:
        times, encodings = {}, []
        done, total = 0.0, sum(labelled.durations.values())
        for stream, path in labelled.videos.items():
            shown = []
            for picture in _every_second(path):
                shown.append(picture.time)
                encodings += self._vocabulary.encodings(self._embed(picture))
                self._report("Looking at the videos", done + picture.time, total)
            if not shown:
                raise InvalidError(f"{path}: none of its pictures can be decoded")
            times[stream] = np.array(shown, np.float32)
            done += labelled.durations[stream]
        return times, Encodings.stack(encodings)

    def _embed(self, picture: Picture) -> Floats:
        pixels = picture.pixels(self._pictures.size, self._pictures.size)[np.newaxis]
        if self._cache is None:
            return self._pictures.embed(pixels)
        return self._cache.embed(pixels, self._pictures.embed)


def build_vocabulary(model: str, tower: TextTower, report: Report) -> Vocabulary:
    return Vocabulary.build(
        model, lambda texts: _embed_texts(tower, texts, report, "Embedding the vocabulary")
    )


def check_set(labelled: LabelledSet, model: str) -> None:
    """Refuses a set that can teach nothing, before any slow work."""
    present = {plain_phrase(span.query) for span in labelled.spans if span.sure}
    if not present:
        raise InvalidError("labels.csv has no sure span: a fit needs things that are present")
    if model != DEFAULT_MODEL and len(present) < FEWEST_QUERIES:
        raise InvalidError(
            f"a first calibration for {model} needs {FEWEST_QUERIES} or more queries that are "
            f"present somewhere, both broad and narrow; this set has {len(present)}"
        )


def fit_own(model: str, labelled: LabelledSet, cases: Mapping[str, Cases]) -> Outcome:
    """The default model's fit leans on the shipped one, the more so the smaller the set."""
    everything = Cases.join(list(cases.values()))
    if not everything.shown.any():
        raise InvalidError("no sure span holds a picture: one is taken at every whole second")
    if everything.shown.all():
        raise InvalidError("every query is present throughout: add some that are absent")
    events = sum(span.sure for span in labelled.spans)
    is_default = model == DEFAULT_MODEL
    trust = SHIPPED_EVENTS / (SHIPPED_EVENTS + events) if is_default else 0.0
    prior = Calibration(model, Calibration.shipped(DEFAULT_MODEL).weights)
    calibration = fit(everything, prior, trust)
    if calibration.weights["likeness"] <= 0:
        raise InvalidError("the labels go against what the model sees: check their names and times")

    parts, count = list(cases.values()), float(everything.counts.sum())
    loss_after = None
    if len(parts) > 1:
        loss_after = 0.0
        for fold in range(min(FOLDS, len(parts))):
            rest = Cases.join([part for place, part in enumerate(parts) if place % FOLDS != fold])
            without = fit(rest, prior, trust, start=calibration)
            loss_after += Cases.join(parts[fold::FOLDS]).loss(without) / count
    loss_before = everything.loss(prior) / count if is_default else None
    return Outcome(calibration, len(cases), events, trust, loss_before, loss_after)


@contextmanager
def progress() -> Iterator[Report]:
    """A bar on a terminal, and elsewhere a line now and then."""
    bar = Progress(
        TextColumn("{task.description}"),
        BarColumn(),
        TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        disable=not sys.stderr.isatty(),
    )
    task = bar.add_task("Loading the model", total=None)
    logged = time.monotonic()

    def report(doing: str, done: float, total: float) -> None:
        nonlocal logged
        bar.update(task, description=doing, completed=done, total=total)
        if bar.disable and time.monotonic() - logged >= LOG_INTERVAL:
            logged = time.monotonic()
            print(f"{doing}: {done:.0f} of {total:.0f}", file=sys.stderr)

    with bar:
        yield report


def _embed_texts(tower: TextTower, texts: Sequence[str], report: Report, doing: str) -> Floats:
    batches = []
    for start in range(0, len(texts), TEXT_BATCH):
        report(doing, start, len(texts))
        batches.append(tower.embed(texts[start : start + TEXT_BATCH]))
    return np.concatenate(batches)


def _every_second(path: Path) -> Iterator[Picture]:
    ring, decoder, due = None, Decoder(), 0
    for track, packet in packets(path):
        ring = ring or Ring(track)
        picture = decoder.picture_at(ring.append(packet))
        if picture and picture.time + _TIME_SLACK >= due:
            due = int(picture.time + _TIME_SLACK) + 1
            yield picture


def _covered(labelled: LabelledSet, query: str, times: Mapping[str, Floats], sure: bool) -> Flags:
    flags = {stream: np.zeros(len(each), np.bool_) for stream, each in times.items()}
    for span in labelled.spans:
        if (span.query, span.sure) == (query, sure):
            shown = times[span.stream]
            flags[span.stream] |= (span.start <= shown) & (shown < span.end)
    return np.concatenate(list(flags.values()))
