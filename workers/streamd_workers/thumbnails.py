"""The last few pictures that were encoded, in case history wants one to stand for a scene."""

from collections import deque

import cv2

from streamd_workers.decoding import Pixels

LONGEST_SIDE = 256

_KEPT = 4  # A server asks within moments, but a burst may bring a few more by then.
_QUALITY = 75


class Thumbnails:
    """Made from the model's own input, so that nothing is decoded twice. Any thread may ask."""

    def __init__(self) -> None:
        self._kept: dict[str, deque[tuple[float, Pixels, tuple[int, int]]]] = {}

    def keep(self, region: str, shown_at: float, pixels: Pixels, size: tuple[int, int]) -> None:
        """`size` is the region's width and height before it was made square."""
        self._kept.setdefault(region, deque(maxlen=_KEPT)).append((shown_at, pixels, size))

    def jpeg(self, region: str, shown_at: float) -> bytes | None:
        """Of the picture that stood for the region at that time."""
        for kept_at, pixels, size in reversed(list(self._kept.get(region, ()))):
            if kept_at <= shown_at:
                width, height = (max(1, round(side * LONGEST_SIDE / max(size))) for side in size)
                small = cv2.resize(pixels, (width, height), interpolation=cv2.INTER_AREA)
                small = cv2.cvtColor(small, cv2.COLOR_RGB2BGR)
                return cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, _QUALITY])[
                    1
                ].tobytes()
        return None
