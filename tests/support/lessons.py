"""What tests of descriptions, examples and answers share."""

import io
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path

import numpy as np
from PIL import Image

from streamd.demo.slideshow import write_h264


def photo(name):
    return Path(str(files("streamd.demo") / "photos" / f"{name}.jpg"))


@contextmanager
def tidied(daemon):
    """Leaves no concept or example in the daemon."""
    try:
        yield daemon
    finally:
        for _ in range(2):  # A rule that another uses goes in the second round.
            daemon.clear()
        for name in daemon.get("/concepts")["concepts"]:
            daemon.api.delete(f"/concepts/{name}").raise_for_status()
        for each in daemon.get("/examples")["examples"]:
            daemon.api.delete(f"/examples/{each['id']}").raise_for_status()


LEFT, RIGHT = (0.05, 0.3, 0.4, 0.75), (0.6, 0.3, 0.95, 0.75)


def collage(background, things, size=(480, 360)):
    """`things` gives a photograph's name for each box, which may reach past the edges."""
    picture = Image.open(photo(background)).convert("RGB").resize(size)
    for box, name in things.items():
        left, top, right, bottom = (round(a * b) for a, b in zip(box, 2 * size, strict=True))
        picture.paste(Image.open(photo(name)).resize((right - left, bottom - top)), (left, top))
    return picture


def jpeg(picture):
    picture.save(file := io.BytesIO(), "JPEG", quality=95)
    return file.getvalue()


def film(path, pictures, rate=10):
    frames = (np.asarray(each)[..., ::-1].copy() for each in pictures)
    write_h264(path, frames, pictures[0].size, rate, keyframe_seconds=1)
    return path
