import shutil

import pytest

from streamd.errors import InvalidError
from streamd.evaluation import labels, sheets
from streamd.evaluation.labels import Span, read_absent, read_set
from streamd.evaluation.sheets import read_queries
from tests.evaluation.colours import write_colours

HEADER = "stream,query,start,end,sure\n"
PLAIN = HEADER + "hall,a café,1.5,65,yes\nporch,a dog,2,3,no\n"
SPANS = [Span("hall", "a café", 1.5, 65), Span("porch", "a dog", 2, 3, sure=False)]


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    return write_colours(tmp_path_factory.mktemp("video") / "video.mp4", [("red", 70)], b_frames=2)


@pytest.fixture
def read(tmp_path, video):
    shutil.copy(video, tmp_path / "hall.mp4")
    shutil.copy(video, tmp_path / "porch.MOV")
    (tmp_path / "._hall.mp4").write_bytes(b"what macOS leaves on a USB stick")
    (tmp_path / "queries.txt").write_text("a café\na dog\na horse\n", "utf-8")

    def read(table, encoding="utf-8"):
        (tmp_path / "labels.csv").write_bytes(table.encode(encoding))
        return read_set(tmp_path)

    return read


def test_a_set_holds_videos_queries_and_spans(read, tmp_path):
    labelled = read(PLAIN)
    assert labelled.videos == {"hall": tmp_path / "hall.mp4", "porch": tmp_path / "porch.MOV"}
    assert labelled.durations == {"hall": 70, "porch": 70}
    assert labelled.queries == ["a café", "a dog", "a horse"]
    assert labelled.spans == SPANS


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_encodings(read, encoding):
    assert read(PLAIN, encoding).spans == SPANS


@pytest.mark.parametrize(
    "table",
    [
        PLAIN.replace("\n", "\r\n"),
        PLAIN.replace("\n", "\r"),
        PLAIN.replace(",", "\t"),
        PLAIN.replace(",", " , "),
        PLAIN.replace("\n", ",,\n,,,,,,\n\n"),
        PLAIN.upper(),
        PLAIN.replace("é", "e\N{COMBINING ACUTE ACCENT}").replace(" ", "\N{NO-BREAK SPACE}"),
        PLAIN.replace("1.5", '"1,5"').replace("a dog", '"a dog"'),
        PLAIN.replace("hall", "hall.mp4").replace("porch", "Porch.mov"),
        PLAIN.replace("yes", "TRUE").replace("no", "0"),
        PLAIN.replace(",yes", ""),
        PLAIN.replace("1.5,65", "0:01.5,0:01:05"),
        PLAIN.replace("1.5,65", "1.5 s,1:05"),
        PLAIN + PLAIN,
        "sep=;\n" + PLAIN.replace(",", ";").replace("1.5", "1,5"),
        "Our cameras, from start to end,,\n\n" + PLAIN,
        "Notes,Sure?,End (s),Start (s),Query,Camera\nx,y,65,1.5,a café,hall\n,n,3,2,a dog,porch",
    ],
)
def test_a_table_reads_however_it_is_saved(read, table):
    assert read(table).spans == SPANS


def test_with_no_sure_column_every_span_is_sure(read):
    assert read("stream,query,start,end\nhall,a dog,1,2").spans == [Span("hall", "a dog", 1, 2)]


def test_overlapping_spans_are_one_event_and_touching_ones_are_two(read):
    spans = read(HEADER + "hall,a dog,5,9\nhall,a dog,1,6\nhall,a dog,9,12").spans
    assert [(span.start, span.end) for span in spans] == [(1, 9), (9, 12)]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("hal,a dog,1,2", "the stream 'hal' is not a video .* write 'hall'"),
        (",a dog,1,2", "the empty stream"),
        ("hall,a zebra crossing,1,2", "'a zebra crossing' is not in queries.txt: add it there"),
        ("hall,a dog,9,2", "the end '2' is not after the start '9'"),
        ("hall,a dog,1,700", "the end '700' is past the end of its video, which lasts 70.0 s"),
        ("hall,a dog,71,72", "the start '71' is past the end"),
        ("hall,a dog,00:06:00,01:05:00", r"'00:06:00' may be 00:06, .* give seconds \(6,"),
        ("hall,a dog,0,00:01:00", "'00:01:00' may be 00:01"),
        ("hall,a dog,1,1:05:00 AM", "is a time of day"),
        ("hall,a dog,-1,2", "the start '-1' is not a time"),
        ("hall,a dog,nan,2", "the start 'nan' is not a time"),
        ("hall,a dog,0:75,2", "the start '0:75' is not a time"),
        ("hall,a dog,1", "the empty end is not a time"),
        ("hall,a dog,1,2,maybe", "the sure 'maybe' is neither yes nor no"),
        ("hall,a dog,1,5,2,5,yes", "'5' lies beyond the last column"),
    ],
)
def test_a_fault_is_named_with_its_file_line_and_value(read, row, message):
    with pytest.raises(InvalidError, match=rf"labels\.csv, line 3: .*{message}"):
        read(f"{HEADER}\n{row}\n")


def test_a_whole_minute_is_believed_beside_times_that_have_seconds(read):
    assert read(HEADER + "hall,a dog,0:00:42,0:01:00").spans == [Span("hall", "a dog", 42, 60)]


def test_a_mark_before_three_digits_is_refused_only_where_both_readings_fit(read, monkeypatch):
    assert read(HEADER + 'hall,a dog,"1,250",2').spans[0].start == 1.25
    monkeypatch.setattr(labels, "duration", lambda path: 7200)
    assert read(HEADER + 'hall,a dog,1.250,"1,250.5"').spans == [
        Span("hall", "a dog", 1.25, 1250.5)
    ]
    for row in ('hall,a dog,"1,250",2000', 'hall,a dog,"0,5",1.250'):
        with pytest.raises(InvalidError, match=r"may be 1\.25 or 1250 seconds"):
            read(HEADER + row)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("", "has no header"),
        ("stream,query,start\nhall,a dog,1", "has no column end"),
        ("stream,query,start,end,End\n", "two columns give the end"),
        ("PK\x03\x04\x00\x00", "is not plain text"),
    ],
)
def test_a_file_that_is_no_label_table(read, table, message):
    with pytest.raises(InvalidError, match=message):
        read(table)


def test_two_videos_with_one_stem(read, tmp_path, video):
    shutil.copy(video, tmp_path / "hall.mkv")
    with pytest.raises(InvalidError, match="would both be the stream 'hall'"):
        read(PLAIN)


def test_a_folder_that_is_no_set(tmp_path):
    with pytest.raises(InvalidError, match=r"has no queries\.txt"):
        read_set(tmp_path)
    with pytest.raises(InvalidError, match="cannot read the folder"):
        read_set(tmp_path / "missing")


@pytest.mark.parametrize(
    "text",
    [
        'a dog\na car, parked\na "stop" sign',
        '# Outdoors\r\n\r\n  a  dog \r\na car, parked\r\na dog\r\na "stop" sign\r\n',
        'Our rules;;\nQuery;;\na dog;;\n"a car, parked";;\n;;\n"a ""stop"" sign";;\n',
    ],
)
def test_queries_read_however_they_are_saved(tmp_path, text):
    (path := tmp_path / "queries.txt").write_bytes(text.encode("utf-16"))
    assert read_queries(path) == ["a dog", "a car, parked", 'a "stop" sign']


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n\n", "holds no query"),
        ("\n".join(map(str, range(sheets.MOST_QUERIES + 1))), "the most is 1000"),
        ("a" * (sheets.LARGEST_FILE + 1), "larger than 8 MB"),
    ],
    ids=["empty", "many", "large"],
)
def test_limits_on_queries(tmp_path, text, message):
    (path := tmp_path / "queries.txt").write_text(text)
    with pytest.raises(InvalidError, match=message):
        read_queries(path)


def test_absent_queries_are_new_and_have_no_label(read, tmp_path):
    labelled, path = read(PLAIN), tmp_path / "absent.txt"
    path.write_text("A horse\na boat\n")
    assert read_absent(path, labelled) == ["a boat"]
    path.write_text("A dog\n")
    with pytest.raises(InvalidError, match="'A dog' is not absent"):
        read_absent(path, labelled)
