"""Makes a labelled set from the photographs in photographs.txt and some pictures of nothing.

pip install scikit-image scikit-learn
apt-get download opencv-doc mate-backgrounds lomiri-wallpapers-16.04
for package in *.deb; do dpkg -x "$package" unpacked; done
python scripts/make_photo_set.py photos unpacked/usr/share .venv/lib/python3*/site-packages
"""

import argparse
import csv
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import av
import numpy as np
from numpy.typing import NDArray

HERE = Path(__file__).parent
SIZE = 448
STREAM = "photographs"

FLAT_COLOURS = {
    "a black screen": (0, 0, 0),
    "a grey screen": (128, 128, 128),
    "a white screen": (255, 255, 255),
    "a blue screen": (0, 0, 255),
    "a green screen": (0, 135, 0),
}
BARS = [(1, 1, 1), (1, 1, 0), (0, 1, 1), (0, 1, 0), (1, 0, 1), (1, 0, 0), (0, 0, 1)]


@dataclass(frozen=True)
class Slide:
    picture: NDArray[np.uint8]
    shown: list[str]
    in_doubt: list[str]


def photographs(roots: list[Path]) -> Iterator[Slide]:
    for line in (HERE / "photographs.txt").read_text().splitlines():
        if line.startswith("#"):
            continue
        name, shown, in_doubt = (cell.strip() for cell in line.split("|"))
        path = next((root / name for root in roots if (root / name).exists()), None)
        if path is None:
            raise SystemExit(f"{name} is in none of the folders given")
        with av.open(path) as container:
            frame = next(container.decode(video=0))
        picture = frame.reformat(SIZE, SIZE, format="rgb24", interpolation="AREA").to_ndarray()
        yield Slide(picture.astype(np.uint8), split(shown), split(in_doubt))


def blanks() -> Iterator[Slide]:
    """What a camera sends when it is broken, covered or starting up."""
    shape = (SIZE, SIZE, 3)
    noise = np.random.default_rng(0).integers(0, 256, (SIZE // 2, SIZE // 2, 3), np.uint8)
    noise = noise.repeat(2, axis=0).repeat(2, axis=1)
    for name, colour in FLAT_COLOURS.items():
        yield Slide(np.full(shape, colour, np.uint8), [name], [])
    bars = (191 * np.array(BARS, np.uint8)).repeat(SIZE // len(BARS), axis=0)
    yield Slide(np.broadcast_to(bars, shape).copy(), ["a test card"], [])
    yield Slide(noise, ["tv static"], ["a grey screen"])
    yield Slide(noise[..., [0, 0, 0]].copy(), ["tv static"], ["a grey screen"])
    yield Slide(noise[..., [0, 0, 0]] // 16, ["a black screen"], ["tv static", "night"])


def split(cell: str) -> list[str]:
    return cell.split(", ") if cell else []


def write_video(slides: list[Slide], path: Path) -> None:
    """One slide a second, without loss."""
    with av.open(path, "w") as container:
        video = container.add_stream("libx264rgb", rate=1, options={"qp": "0", "g": "1"})
        assert isinstance(video, av.VideoStream)
        video.width, video.height, video.pix_fmt = SIZE, SIZE, "rgb24"
        for slide in slides:
            picture = np.ascontiguousarray(slide.picture)
            container.mux(video.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))
        container.mux(video.encode())


def write_labels(slides: list[Slide], folder: Path) -> None:
    queries = sorted({query for slide in slides for query in slide.shown})
    gibberish = (HERE / "gibberish-queries.txt").read_text().splitlines()
    (folder / "queries.txt").write_text("\n".join([*queries, *gibberish, ""]))
    with (folder / "labels.csv").open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["stream", "query", "start", "end", "sure"])
        for second, slide in enumerate(slides):
            for sure, named in (("yes", slide.shown), ("no", slide.in_doubt)):
                known = [query for query in named if query in queries]
                table.writerows([STREAM, query, second, second + 1, sure] for query in known)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("set_dir", type=Path, help="the folder to make")
    parser.add_argument("roots", type=Path, nargs="+", help="where the packages' files are")
    arguments = parser.parse_args()
    slides = [*photographs(arguments.roots), *blanks()]
    arguments.set_dir.mkdir(parents=True, exist_ok=True)
    write_video(slides, arguments.set_dir / f"{STREAM}.mp4")
    write_labels(slides, arguments.set_dir)


if __name__ == "__main__":
    main()
