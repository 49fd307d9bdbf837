"""Encode pictures that a server sends, such as examples."""

import time

from streamd.core.codec import pack_encoding
from streamd.errors import InvalidError
from streamd.sampling.picture_file import stretched
from streamd.store.inbox import Message
from streamd_workers.streams.context import WorkerContext

MOST_REQUESTS = 16
"""Those that may be under way at once."""

_SPACING = 0.1
"""Seconds between the pictures' places in the line, so that streams' looks go in between."""

_PATIENCE = 60.0


def encode(context: WorkerContext, request: Message) -> Message:
    size, now = context.picture_size, time.monotonic()
    jobs = []
    try:
        for place, data in enumerate(request["pictures"]):
            due = now + place * _SPACING
            jobs.append(context.batcher.submit(stretched(data, size), due, pressing=False))
        return {"encodings": [pack_encoding(job.result(_PATIENCE)[0]) for job in jobs]}
    except InvalidError as error:
        return {"error": str(error)}
    except TimeoutError:
        for job in jobs:
            job.cancel()
        return {"error": "the worker is too far behind to look at more pictures"}
