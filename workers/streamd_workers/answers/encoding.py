"""Encode pictures that a server sends, such as examples."""

import time

import cv2
import numpy as np

from streamd.core.codec import pack_encoding
from streamd.errors import InvalidError
from streamd.store.mail import Message
from streamd_workers.packets.decoding import Pixels
from streamd_workers.watching.workshop import Workshop

MOST_REQUESTS = 16
"""Those that may be under way at once."""

_SPACING = 0.1
"""Seconds between the pictures' places in the line, so that streams' looks go in between."""

_PATIENCE = 60.0


def stretched(picture: bytes, size: int) -> Pixels:
    """A JPEG or PNG of any size, as the model takes a stream's picture."""
    if (pixels := cv2.imdecode(np.frombuffer(picture, np.uint8), cv2.IMREAD_COLOR_RGB)) is None:
        raise InvalidError("a picture is damaged")
    return np.asarray(cv2.resize(pixels, (size, size), interpolation=cv2.INTER_AREA), np.uint8)


def encode(workshop: Workshop, request: Message) -> Message:
    size, now = workshop.picture_size, time.monotonic()
    jobs = []
    try:
        for place, data in enumerate(request["pictures"]):
            due = now + place * _SPACING
            jobs.append(workshop.batcher.submit(stretched(data, size), due, pressing=False))
        return {"encodings": [pack_encoding(job.result(_PATIENCE)[0]) for job in jobs]}
    except InvalidError as error:
        return {"error": str(error)}
    except TimeoutError:
        for job in jobs:
            job.cancel()
        return {"error": "the worker is too far behind to look at more pictures"}
