"""Every method's measures on one replay, side by side."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any, get_args

from streamd.core.memory import Method, Pooling, Welling, make_memory
from streamd.core.sample import Floats
from streamd.evaluation import baselines
from streamd.evaluation.decisions import as_streamd_would, best_threshold, highest
from streamd.evaluation.ground_truth import Answers
from streamd.evaluation.measures import Result
from streamd.evaluation.playback import Playback
from streamd.model.vocabulary import Vocabulary

_UNBOUNDED = {
    "frame": "current frame",
    "past_mean": "mean of the past",
    "past_max": "max of the past",
}
_MEMORIES = {"mean": "mean pooling", "max": "max pooling", "welling": "welling"}


@dataclass(frozen=True)
class Entry:
    key: str
    name: str
    result: Result
    is_product: bool = False
    """Whether these are the lines of the replay itself."""
    threshold: float | None = None


@dataclass(frozen=True)
class Comparison:
    playback: Playback
    entries: list[Entry]

    @property
    def product(self) -> Result:
        return next(entry.result for entry in self.entries if entry.is_product)

    def as_json(self) -> dict[str, Any]:
        playback, product = self.playback, self.product
        truth = playback.truth
        return {
            **asdict(product.overall),
            "streams": len(truth.streams),
            "seconds": round(truth.seconds, 3),
            "absent_queries": sum(map(truth.is_absent, range(len(truth.queries)))),
            "sensitivity": playback.setup.sensitivity,
            "encodes_a_second": playback.encodes_a_second,
            "queries": [
                {
                    "query": query,
                    **asdict(measures),
                    "alerts": [
                        {key: value for key, value in asdict(run).items() if key != "found"}
                        for run in product.runs[query]
                    ],
                }
                for query, measures in product.by_query.items()
            ],
            "methods": [
                {
                    "method": entry.key,
                    "is_product": entry.is_product,
                    "threshold": entry.threshold,
                    **asdict(entry.result.overall),
                }
                for entry in self.entries
            ],
        }


def compare(playback: Playback, texts: Floats, vocabulary: Vocabulary) -> Comparison:
    """`texts` holds the plain text embedding of each of the playback's queries, in order."""
    return Comparison(playback, list(_entries(playback, texts, vocabulary)))


def _entries(playback: Playback, texts: Floats, vocabulary: Vocabulary) -> Iterator[Entry]:
    def ranking_only(scores: Floats) -> Result:
        return playback.measure(Answers(scores, highest(scores), None))

    yield Entry("chance", "chance", ranking_only(baselines.chance(playback)))
    for (key, name), scores in zip(_UNBOUNDED.items(), baselines.unbounded(playback), strict=True):
        yield Entry(key, name, playback.measure(as_streamd_would(playback, scores)))

    own = playback.setup.memory
    own_method = own.method if isinstance(own, Pooling) else "welling"
    leak = 0.0 if isinstance(own, Pooling) else own.leak
    others = [method for method in get_args(Method) if method != own_method]
    memories = [make_memory(method, own.m, leak) for method in others]
    remembered = dict(zip(others, baselines.remembered(playback, memories), strict=True))
    for key, name in _MEMORIES.items():
        if key == own_method:
            yield Entry(key, f"{name} (streamd)", playback.measure(), is_product=True)
        else:
            answers = as_streamd_would(playback, remembered.pop(key))
            yield Entry(key, name, playback.measure(answers))

    well = Welling(own.m, leak or 1 / len(vocabulary.names))
    scores = baselines.through_concepts(playback, texts, vocabulary, well)
    yield Entry("concepts", "through concepts", ranking_only(scores))

    scores = baselines.cosines(playback, texts)
    if (threshold := best_threshold(playback, scores)) is None:
        yield Entry("threshold", "one threshold", ranking_only(scores))
    else:
        result = playback.measure(Answers(scores, highest(scores), scores >= threshold))
        yield Entry("threshold", f"one threshold, {threshold:g}", result, threshold=threshold)
