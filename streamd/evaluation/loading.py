"""The model and the user's settings, made ready for a replay."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from streamd.core.alerting import Sensitivity
from streamd.core.combination import combine
from streamd.core.formula import leaves
from streamd.core.query import Query
from streamd.core.sample import Encoding
from streamd.errors import InvalidError
from streamd.evaluation.replay import Setup
from streamd.evaluation.sheets import quoted
from streamd.language.grammar import parse
from streamd.language.references import with_streams
from streamd.model.cache import EmbeddingCache
from streamd.model.calibration import LeftOut
from streamd.model.phrases import QueryReader
from streamd.model.pictures import PictureEncoder
from streamd.settings import Settings
from streamd_workers.decoding import Pixels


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
        yield setup, QueryReader(settings.model, settings.data_dir)


def read_all(
    reader: QueryReader, texts: Iterable[str], streams: Collection[str], fits: LeftOut | None = None
) -> dict[str, Query]:
    """By text. An error names the query, since there may be hundreds."""
    queries: dict[str, Query] = {}
    for text in texts:
        try:
            formula = with_streams(parse(text), streams)
            terms = [leaf.term for leaf in leaves(formula)]
            read = {
                each: reader.read(each, fits.for_query(each) if fits else None) for each in terms
            }
            queries[text] = combine(formula, read)
        except InvalidError as error:
            raise InvalidError(f"{quoted(text)}: {error}") from None
    return queries
