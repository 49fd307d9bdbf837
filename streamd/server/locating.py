"""Search one picture for a query's parts, with a worker's model, and mark what is found."""

import asyncio
import io
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass

from PIL import Image, ImageDraw

from streamd.core import locating
from streamd.core.query import Query, probabilities
from streamd.core.sample import Encoding, Encodings
from streamd.core.views import Box

Encode = Callable[[Sequence[bytes]], Awaitable[list[Encoding]]]

_TILE_SIDE = 448
_MARKED_WIDTH = 1280
_MARK = 69, 220, 184
_QUALITY = 90


@dataclass(frozen=True)
class Found:
    box: Box | None
    scores: Mapping[Box, float]
    """Of every part that was looked at."""


class Locator:
    def __init__(self, jpeg: bytes, masks: Sequence[Box], encode: Encode) -> None:
        """This decodes the picture, so it belongs in a thread, as `marked` does."""
        self._shown = Image.open(io.BytesIO(jpeg)).convert("RGB")
        self._masked = self._shown.copy()
        for mask in masks:
            self._masked.paste("grey", _in_pixels(mask, self._masked))
        self._encode = encode
        self._encodings: dict[Box, Encoding] = {}

    async def find(self, query: Query, within: Box) -> Found:
        scores, best = await self._score(query, [within]), within
        for _ in range(locating.STEPS):
            closer = await self._score(query, locating.tiles(best, self._shown.size))
            scores |= closer
            best = max(closer, key=closer.__getitem__)
            if locating.is_past_it(scores, best):
                break
        return Found(locating.place(scores), scores)

    def marked(self, boxes: Sequence[Box]) -> bytes:
        """The picture with a frame around each box, as JPEG."""
        picture = self._shown.copy()
        picture.thumbnail((_MARKED_WIDTH, _MARKED_WIDTH))
        pen, width = ImageDraw.Draw(picture), max(2, max(picture.size) // 320)
        for box in boxes:
            pen.rectangle(_in_pixels(box, picture), outline="black", width=width + width // 2)
            pen.rectangle(_in_pixels(box, picture), outline=_MARK, width=width)
        return _jpeg(picture)

    async def _score(self, query: Query, boxes: Sequence[Box]) -> dict[Box, float]:
        new = [box for box in boxes if box not in self._encodings]
        pictures = await asyncio.to_thread(lambda: list(map(self._cut, new)))
        self._encodings.update(zip(new, await self._encode(pictures), strict=True))
        found = probabilities([query], Encodings.stack([self._encodings[box] for box in boxes]))
        return dict(zip(boxes, found[0].tolist(), strict=True))

    def _cut(self, box: Box) -> bytes:
        part = self._masked.crop(_in_pixels(box, self._masked))
        return _jpeg(part.resize((_TILE_SIDE, _TILE_SIDE)))


def _in_pixels(box: Box, picture: Image.Image) -> tuple[int, int, int, int]:
    left, top, right, bottom = (round(a * b) for a, b in zip(box, 2 * picture.size, strict=True))
    return left, top, max(right, left + 1), max(bottom, top + 1)


def _jpeg(picture: Image.Image) -> bytes:
    picture.save(data := io.BytesIO(), "JPEG", quality=_QUALITY)
    return data.getvalue()
