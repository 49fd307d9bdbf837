"""How soon the most rules that there may be are all watching again, after a restart."""

import asyncio
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.figures import Figure, milliseconds
from streamd.model.vocabulary import Vocabulary
from streamd.query.normalisation import plain_phrase
from streamd.records.rules import MOST_RULES
from streamd.settings import Settings
from streamd.store.connection import connect_async
from streamd.store.encodings import PhraseEmbeddings
from tests.support.daemon import Daemon
from tests.support.waiting import wait_for


def measure(minutes: float) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder, Daemon(Path(folder), "--workers", "0") as daemon:
        daemon.add("porch", "rtsp://127.0.0.1:1/porch", paused=True)
        url = next(word for word in daemon.log.split() if word.startswith("unix://"))
        for number, query in enumerate(asyncio.run(_kept_queries(url))):
            daemon.post("/rules", name=f"rule-{number}", query=query)
        daemon.stop()
        daemon.start()
        ready, rules = time.perf_counter(), f"{MOST_RULES:,} rules"
        pause = partial(daemon.api.patch, "/rules/rule-0", json={"paused": True})
        yield f"{rules}: pausing one, just after ready", milliseconds(pause), "ms"
        wait_for(lambda: not any(each["fault"] for each in daemon.get("/rules")["rules"]), 600)
        yield f"{rules}: from ready until all watch", time.perf_counter() - ready, "s"


async def _kept_queries(url: str) -> list[str]:
    """Phrases that borrow the vocabulary's embeddings, which saves minutes of encoding."""
    settings = Settings()
    vocabulary = Vocabulary.load(settings.model, settings.data_dir)
    queries = [f"{name} by the gate" for name in vocabulary.names[:MOST_RULES]]
    async with connect_async(url) as redis:
        kept = PhraseEmbeddings(redis, settings.model)
        for query, embedding in zip(queries, vocabulary.embeddings, strict=False):
            await kept.put(plain_phrase(query), embedding)
    return queries
