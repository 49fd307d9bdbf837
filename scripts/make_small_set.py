"""Makes a labelled set of 1080p cameras, which subjects a tenth of the picture high visit.

The photographs are those of make_photo_set.py, which says how to get them.
python scripts/make_small_set.py report small unpacked/usr/share .venv/lib/python3*/site-packages
"""

import argparse
import csv
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import av
import cv2
import numpy as np

from streamd.core.views import EVERYTHING, Box
from streamd.demo.filming import Frame, with_noise, write_h264
from streamd.evaluation.sheets import read_queries
from streamd_workers.sampling.cells import inside

HERE = Path(__file__).parent
WIDTH, HEIGHT = 1920, 1080
SUBJECT_HEIGHT = HEIGHT // 10
RATE = 2

VISITS_A_SUBJECT = 3
VISIT_SECONDS, VISIT_EVERY, FIRST_VISIT = 6.0, 14.0, 7.0
PACE = 70.0
"""Pixels a second of a subject that moves: a walk, for a person of that height."""

WHOLE_ENOUGH = 0.75
"""An outline that spans less of its subject's box has lost a part, so the box is used."""

SWAYING = np.s_[:420, :480]
"""On every fourth camera this corner never rests, like a tree in the wind."""


@dataclass(frozen=True)
class Subject:
    query: str
    picture: Frame
    opacity: np.ndarray


@dataclass(frozen=True)
class Visit:
    subject: Subject
    start: float
    left: float
    top: int
    pace: float


def read(name: str, roots: Sequence[Path]) -> Frame:
    path = next((root / name for root in roots if (root / name).exists()), None)
    if path is None:
        raise SystemExit(f"{name} is in none of the folders given")
    with av.open(path) as container:
        return np.asarray(next(container.decode(video=0)).to_ndarray(format="bgr24"), np.uint8)


def scaled(picture: np.ndarray, scale: float) -> np.ndarray:
    way = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    return cv2.resize(picture, None, fx=scale, fy=scale, interpolation=way)


def cut_out(photo: Frame, query: str, edges: Sequence[float]) -> Subject:
    """By its outline, so that it brings none of its own surroundings with it."""
    photo = scaled(photo, 1.5 * SUBJECT_HEIGHT / (photo.shape[0] * (edges[3] - edges[1])))
    box, kinds = Box(*edges), np.full(photo.shape[:2], cv2.GC_BGD, np.uint8)
    kinds[inside(box, kinds)] = cv2.GC_PR_FGD
    kinds[inside(box.resized(box.width / 8, box.height / 4, box), kinds)] = cv2.GC_FGD
    near = inside(box.resized(1.6 * box.width, 1.6 * box.height, EVERYTHING), kinds)
    photo, kinds = photo[near].copy(), kinds[near].copy()
    boxed = (kinds != cv2.GC_BGD).astype(np.uint8)
    cv2.setRNGSeed(0)
    models = np.zeros((1, 65)), np.zeros((1, 65))
    cv2.grabCut(photo, kinds, (0, 0, 0, 0), *models, 2, cv2.GC_INIT_WITH_MASK)
    opacity = np.isin(kinds, (cv2.GC_FGD, cv2.GC_PR_FGD)).astype(np.uint8)
    if np.prod(cv2.boundingRect(opacity)[2:]) < WHOLE_ENOUGH * boxed.sum():
        opacity = boxed
    left, top, width, height = cv2.boundingRect(opacity)
    place, scale = np.s_[top : top + height, left : left + width], SUBJECT_HEIGHT / height
    opacity = scaled(opacity[place].astype(np.float32), scale)
    return Subject(query, scaled(photo[place], scale), opacity.clip(0, 1)[..., np.newaxis])


def film(background: Frame, visits: Sequence[Visit], sways: bool) -> Iterator[Frame]:
    background = scaled(background, max((HEIGHT, WIDTH) / np.array(background.shape[:2])) * 1.001)
    background = background[-HEIGHT:, :WIDTH]
    for index in range(round((visits[-1].start + VISIT_EVERY) * RATE)):
        time, picture = index / RATE, background.copy()
        if sways:
            shift = round(30 * np.sin(2.2 * time)), round(40 * np.sin(1.3 * time))
            picture[SWAYING] = np.roll(picture[SWAYING], shift, (0, 1))
        for visit in visits:
            if 0 <= (since := time - visit.start) < VISIT_SECONDS:
                subject, left = visit.subject, round(visit.left + visit.pace * since)
                under = picture[visit.top :, left:][:SUBJECT_HEIGHT, : subject.picture.shape[1]]
                under[:] = under * (1 - subject.opacity) + subject.picture * subject.opacity
        clock = f"12:{int(time // 60):02}:{int(time % 60):02}"
        cv2.putText(picture, clock, (1660, 60), cv2.FONT_HERSHEY_SIMPLEX, 1.4, (255, 255, 255), 3)
        yield picture


def plan(subjects: Sequence[Subject], cameras: int) -> list[list[Visit]]:
    """Each subject visits several cameras. It stands still on one, and crosses the others."""
    random = np.random.default_rng(0)
    visits: list[list[Visit]] = [[] for _ in range(cameras)]
    for turn in range(VISITS_A_SUBJECT):
        for number, subject in enumerate(subjects):
            earlier = visits[(number + 3 * turn) % cameras]
            start = FIRST_VISIT + VISIT_EVERY * len(earlier) + random.integers(4) / RATE
            pace = PACE * (0, 1, -1)[(number + turn) % 3]
            left, top = random.uniform(450, 1150), int(random.integers(480, 950))
            earlier.append(Visit(subject, start, left, top, pace))
    return visits


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("half", choices=["develop", "report"], help="they share no subject or view")
    parser.add_argument("set_dir", type=Path, help="the folder to make")
    parser.add_argument("roots", type=Path, nargs="+", help="where the packages' files are")
    arguments = parser.parse_args()
    subjects, backgrounds = [], []
    for line in (HERE / "small-subjects.txt").read_text().splitlines():
        half, *cells = (cell.strip() for cell in line.split("|"))
        if half == arguments.half:
            photo = read(cells[0], arguments.roots)
            if cells[1:]:
                subjects.append(cut_out(photo, cells[1], list(map(float, cells[2].split()))))
            else:
                backgrounds.append(photo)
    folder = arguments.set_dir
    folder.mkdir(parents=True, exist_ok=True)
    present = {each.query for each in subjects}
    absent = set(read_queries(HERE / "absent-queries.txt")) - present
    for name, queries in ("queries.txt", present), ("absent.txt", absent):
        (folder / name).write_text("\n".join(sorted(queries)) + "\n")
    with (folder / "labels.csv").open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["stream", "query", "start", "end", "sure"])
        for number, visits in enumerate(plan(subjects, len(backgrounds))):
            name, pictures = f"camera-{number}", film(backgrounds[number], visits, number % 4 == 3)
            write_h264(folder / f"{name}.mp4", with_noise(pictures), (WIDTH, HEIGHT), RATE)
            table.writerows(
                [name, each.subject.query, each.start, each.start + VISIT_SECONDS, "yes"]
                for each in visits
            )


if __name__ == "__main__":
    main()
