"""Cut out the thing that a user pointed at, which the model then sees at full size."""

import io

from PIL import Image

from streamd.core.views import EVERYTHING, Box

_CROP_OVER_THING = 1.3
_FEWEST_PIXELS = 64
_QUALITY = 90


def cropped(jpeg: bytes, thing: Box) -> tuple[bytes, Box]:
    """A square around a thing, as a stream's crops are, and where that lies in the picture."""
    picture = Image.open(io.BytesIO(jpeg))
    width, height = picture.size
    side = max(_CROP_OVER_THING * max(thing.width * width, thing.height * height), _FEWEST_PIXELS)
    frame = thing.resized(side / width, side / height, EVERYTHING)
    left, top, right, bottom = (round(a * b) for a, b in zip(frame, 2 * picture.size, strict=True))
    picture.crop((left, top, right, bottom)).save(kept := io.BytesIO(), "JPEG", quality=_QUALITY)
    return kept.getvalue(), frame
