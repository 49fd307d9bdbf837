import itertools

import av
import pytest

from streamd.errors import InvalidError
from streamd.evaluation.recordings import clock, duration
from streamd.evaluation.terminal import Narrator
from tests.evaluation.colours import QUERIES, SETUP, write_colours

SCENES = [("green", 3.3), ("red", 2.4), ("red blue", 3.1), ("blue", 1.6), ("red", 3.6)]


def lines_of(files, queries=QUERIES):
    return [line for tick in SETUP.replay(files, queries) for line in tick.lines]


def cut_short(path, packets):
    """As when a recorder stops: the first packets, untouched. Gives the first time that is lost."""
    short = path.with_stem("short")
    with av.open(path) as whole, av.open(short, "w") as part:
        stream = part.add_stream_from_template(whole.streams.video[0])
        source = (packet for packet in whole.demux() if packet.size)
        for packet in itertools.islice(source, packets):
            packet.stream = stream
            part.mux(packet)
        return short, float(min(packet.pts * packet.time_base for packet in source))


@pytest.mark.parametrize("b_frames", [0, 3])
def test_cutting_a_file_short_changes_no_earlier_line(tmp_path, b_frames):
    hall = write_colours(tmp_path / "hall.mp4", SCENES, b_frames)
    porch = write_colours(tmp_path / "porch.mp4", SCENES[::-1], b_frames)
    with av.open(hall) as container:
        stamps = [packet.pts for packet in container.demux() if packet.size]
    assert (stamps != sorted(stamps)) == bool(b_frames)
    whole = lines_of({"hall": hall, "porch": porch})
    assert {"hall", "porch"} <= {stream for line in whole for stream in line.firing}

    for packets in (19, 20, 21, 22, 37, 41, 62, 66, 70, 71, 103, 121):
        short, lost_from = cut_short(hall, packets)
        lines = lines_of({"hall": short, "porch": porch})
        earlier = [line for line in whole if line.t < lost_from]
        assert earlier
        assert lines[: len(earlier)] == earlier
        assert lines != whole


def test_a_line_for_each_query_and_tick_until_the_longest_file_ends(tmp_path):
    files = {
        "hall": write_colours(tmp_path / "hall.mp4", [("red", 1.2)], b_frames=3),
        "porch": write_colours(tmp_path / "porch.mp4", [("green", 2.7)], b_frames=3),
    }
    assert [duration(path) for path in files.values()] == [1.2, 2.7]
    lines = lines_of(files)
    assert [(line.t, line.query) for line in lines] == [
        (count / 2, query) for count in range(6) for query in QUERIES
    ]
    assert [(list(line.scores), line.showing, line.firing) for line in lines[::3]] == [
        *[(["hall", "porch"], "hall", ["hall"])] * 3,
        *[(["porch"], "porch", [])] * 3,
    ]


def test_switches_and_alerts_are_told_as_they_happen(tmp_path):
    files = {
        "hall": write_colours(tmp_path / "hall.mp4", [("red", 1.2)]),
        "porch": write_colours(tmp_path / "porch.mp4", [("green", 2)]),
    }
    narrator, queries = Narrator(), {"red": QUERIES["red"]}
    assert [words for line in lines_of(files, queries) for words in narrator.tell(line)] == [
        "   0:00.0  showing   red: hall (score 1.00)",
        "   0:00.0  FIRING    red: hall (score 1.00)",
        "   0:01.5  resolved  red: hall (file ended)",
        "   0:01.5  showing   red: porch (score 0.00)",
    ]
    assert narrator.alerts == 1


def test_a_file_that_is_no_video_is_named(tmp_path):
    (path := tmp_path / "notes.mp4").write_text("not a video")
    with pytest.raises(InvalidError, match=r"notes\.mp4: the file is not a video"):
        lines_of({"notes": path})


def test_clock():
    assert [clock(5), clock(59.96, 1), clock(3725.5, 1)] == ["0:05", "1:00.0", "1:02:05.5"]
