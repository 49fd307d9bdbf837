"""Encode pictures that a server sends, such as examples."""

import time

import cv2
import numpy as np

from streamd.store.mail import Message
from streamd.store.wire import pack_vector
from streamd_workers.workshop import Workshop

MOST_REQUESTS = 16
"""Those that may be under way at once."""

_SPACING = 0.1
"""Seconds between the pictures' places in the line, so that streams' looks go in between."""

_PATIENCE = 60.0


def encode(workshop: Workshop, request: Message) -> Message:
    """Each picture is a JPEG or PNG of any size, and is stretched as a stream's is."""
    size, now = workshop.picture_size, time.monotonic()
    jobs = []
    for place, data in enumerate(request["pictures"]):
        pixels = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR_RGB)
        if pixels is None:
            return {"error": "a picture is damaged"}
        stretched = np.asarray(cv2.resize(pixels, (size, size), interpolation=cv2.INTER_AREA))
        jobs.append(workshop.batcher.submit(stretched, now + place * _SPACING, pressing=False))
    try:
        return {"embeddings": [pack_vector(job.result(_PATIENCE).embedding) for job in jobs]}
    except TimeoutError:
        for job in jobs:
            job.cancel()
        return {"error": "the worker is too far behind to look at more pictures"}
