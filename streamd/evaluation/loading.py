"""The model and the user's settings, made ready for a replay."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

from streamd.core.alerting import Sensitivity
from streamd.core.combination import combine
from streamd.core.query import Query
from streamd.core.sample import Encoding
from streamd.errors import InvalidError
from streamd.evaluation.replay import Setup
from streamd.evaluation.sheets import quoted
from streamd.evaluation.zones import configured_zones
from streamd.model.cache import EmbeddingCache
from streamd.model.calibration import LeftOut
from streamd.model.phrases import QueryReader
from streamd.model.pictures import PictureEncoder
from streamd.settings import Settings
from streamd.teaching.building import Builder
from streamd.teaching.lessons import Lessons
from streamd.teaching.recipes import Planner
from streamd_workers.packets.decoding import Pixels


@contextmanager
def loaded(
    settings: Settings, sensitivity: Sensitivity = "normal", cache: Path | None = None
) -> Iterator[tuple[Setup, QueryReader]]:
    """The cache changes no result: an embedding is rounded through float16 with it or without."""
    with ExitStack() as stack:
        encoder = PictureEncoder(settings.model, settings.data_dir, settings.device)
        stored = stack.enter_context(EmbeddingCache(cache, encoder.name)) if cache else None
        vocabulary = encoder.vocabulary

        def encode(pictures: Pixels) -> list[Encoding]:
            if stored is None:
                return encoder.encode(pictures)
            return vocabulary.encodings(stored.embed(pictures, encoder.embed))

        dimensions, memory = vocabulary.embeddings.shape[1], settings.pipeline.query_memory()
        setup = Setup(encode, encoder.size, dimensions, memory, settings.budget, sensitivity)
        setup = replace(setup, zones=configured_zones(settings))
        yield setup, QueryReader(settings.model, settings.data_dir)


def read_all(
    reader: QueryReader,
    texts: Iterable[str],
    streams: Collection[str] = (),
    fits: LeftOut | None = None,
    lessons: Lessons | None = None,
) -> dict[str, Query]:
    """By text. An error names the query, since there may be hundreds."""
    planner = Planner(lessons or Lessons(), streams)
    builder = Builder(reader, planner.lessons.embeddings, (fits or LeftOut({})).for_query)
    queries: dict[str, Query] = {}
    for text in texts:
        try:
            plan = planner.plan(text)
            terms = {term: builder.build(recipe) for term, recipe in plan.recipes.items()}
            queries[text] = combine(plan.formula, terms)
        except InvalidError as error:
            raise InvalidError(f"{quoted(text)}: {error}") from None
    return queries
