"""Splits the labelled sets into the part that streamd is tuned on, and a third that is set aside.

It writes OUTPUT/tuning/SET and OUTPUT/set-aside/SET, which `streamd eval` takes. The first lacks
the footage and the queries that are set aside. The second has that footage, and all queries.
"""

import argparse
import csv
from collections.abc import Collection
from pathlib import Path

from streamd.evaluation.sheets import read_queries
from streamd.query.normalisation import plain_phrase

LABELS = Path(__file__).parent / "labels"
"""It has more arrivals and counts, all model-labelled, for the tuning part."""

SETS = ("cctv", "cameras", "channels", "photos")

# Elsewhere it is every third file. Here several show one place, and must stay together.
CCTV_ASIDE = [
    "corridor",
    "hall",
    "lot-a",
    "office",
    "road-b",
    "road-d",
    "shop",
    "trail-c",
    "yard-a",
    "yard-b",
]

# They are every third query of one set, and among the few of another.
NOT_ASIDE = {"car", "red car"}


def queries_aside(data: Path) -> set[str]:
    """As plain phrases."""
    thirds = (read_queries(data / name / "queries.txt")[2::3] for name in SETS)
    return {plain_phrase(query) for third in thirds for query in third} - NOT_ASIDE


def split(data: Path, output: Path) -> None:
    aside = queries_aside(data)
    for name in SETS:
        files = sorted(each for each in (data / name).iterdir() if each.suffix in (".mp4", ".jpg"))
        apart = (
            [each for each in files if each.stem in CCTV_ASIDE] if name == "cctv" else files[2::3]
        )
        queries = read_queries(data / name / "queries.txt")
        tuned = [each for each in queries if plain_phrase(each) not in aside]
        _write(data / name, output / "tuning" / name, set(files) - set(apart), tuned)
        _write(data / name, output / "set-aside" / name, apart, queries)


def _write(source: Path, target: Path, files: Collection[Path], queries: list[str]) -> None:
    target.mkdir(parents=True)
    for each in files:
        (target / each.name).symlink_to(each.resolve())
    (target / "queries.txt").write_text("\n".join(queries) + "\n")
    table = "boxes.csv" if (source / "boxes.csv").exists() else "labels.csv"
    header, *rows = csv.reader((source / table).read_text().splitlines())
    names = {name for each in files for name in (each.name, each.stem)}
    with (target / table).open("w", newline="") as file:
        kept = (row for row in rows if row[0] in names and row[1] in queries)
        csv.writer(file).writerows([header, *kept])
    for each in (source / "arrivals.csv", source / "counts.csv"):
        if each.exists():
            heading, *lines = each.read_text().splitlines(keepends=True)
            if (more := LABELS / f"{source.name}-{each.name}").exists():
                lines += more.read_text().splitlines(keepends=True)[1:]
            own = (line for line in lines if line.split(",")[0] in names)
            (target / each.name).write_text("".join([heading, *own]))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help=f"the folder that holds {', '.join(SETS)}")
    parser.add_argument("output", type=Path)
    split(**vars(parser.parse_args()))
