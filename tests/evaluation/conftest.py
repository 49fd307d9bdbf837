import pytest

from streamd.evaluation.labels import read_set
from streamd.evaluation.playback import Playback
from tests.evaluation.colours import QUERIES, SETUP, write_colours


@pytest.fixture(scope="session")
def playback(tmp_path_factory):
    """Red moves from the hall to the porch at 8 s. Blue is present nowhere."""
    folder = tmp_path_factory.mktemp("colours")
    write_colours(folder / "hall.mp4", [("red", 8), ("green", 12)])
    write_colours(folder / "porch.mp4", [("green", 8), ("red", 7.8)])
    (folder / "queries.txt").write_text("red\ngreen\nblue\n")
    (folder / "labels.csv").write_text(
        "stream,query,start,end\nhall,red,0,8\nporch,red,8,15.8\nporch,green,0,8\nhall,green,8,20\n"
    )
    return Playback.of(read_set(folder), QUERIES, SETUP)
