import csv
import io
import sys
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streamd.errors import InvalidError
from streamd.lists import m3u, table
from streamd.lists.importer import Import, Refusal, judge, read
from streamd.records.base import REVEAL

SAMPLES = {path.name: path.read_text() for path in (Path(__file__).parent / "samples").iterdir()}
HERE = "rtsp://127.0.0.1:1"


def imported(text, **options):
    """The streams, as the fields that are not at their defaults, and the faults by line."""
    verdicts = list(judge(read(Import(text=text, **options)), [], [], []))
    streams = [
        each.model_dump(exclude_defaults=True, context=REVEAL)
        for each in verdicts
        if not isinstance(each, Refusal)
    ]
    return streams, {each.line: each.error for each in verdicts if isinstance(each, Refusal)}


def test_a_table_gives_every_field():
    (porch, cafe, yard), faults = imported(SAMPLES["cameras.csv"])
    assert porch == {
        "name": "Porch",
        "url": "rtsp://admin:p%40ss%231@127.0.0.1:1/porch",
        "substream": f"{HERE}/porch-small",
        "rotate": 90,
        "tags": ["outside", "front"],
        "paused": True,
    }
    assert (cafe["name"], yard["name"], yard["rotate"], faults) == ("Café", "Yard, north", 270, {})


@pytest.mark.parametrize(
    "text",
    [
        f"\ufeffsep=;\r\nCameras:;;\r\nCamera Name;Stream URL;Group\r\nA;{HERE}/a;x\r\n;;\r\n",
        f'Source,the old recorder\nTAGS\tURL\tName\tNotes\nx\t{HERE}/a\tA\t"two\nlines"\n',
        f'name , url , tags\n# A comment\n "A" , "{HERE}/a" , x\nname , url , tags\n',
        f"camera,address,url,name,tag,enabled\n7,1 Main St,{HERE}/a,A,x,TRUE\n",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(text):
    assert imported(text) == ([{"name": "A", "url": f"{HERE}/a", "tags": ["x"]}], {})


@pytest.mark.parametrize("name", sorted(SAMPLES))
def test_a_list_reads_the_same_when_it_is_copied_with_its_code_block(name):
    assert imported(f"```text\n{SAMPLES[name]}```\n") == imported(SAMPLES[name])


def test_a_comment_does_not_make_a_list_of_urls_a_table():
    streams, faults = imported(f"# Source\n{HERE}/a,b.mp4\nlink\n{HERE}/c")
    assert ([each["url"] for each in streams], [*faults]) == ([f"{HERE}/a,b.mp4", f"{HERE}/c"], [3])


def test_each_bad_row_is_named_without_its_secret_and_the_rest_go_in():
    rows = [
        "name,url,rotate",
        f'"open,{HERE}/a,0',
        f"good,{HERE}/b,90°",
        "lost,ftp://u:hunter2@127.0.0.1/a,0",
        f"wide,{HERE}/c,0,hunter2",
        f"tilted,{HERE}/d,45",
        "masked,rtsp://u:***@127.0.0.1:1/e,0",
        "rtsp://u:hunter2@127.0.0.1:1/f,swapped,0",
        "empty,,0",
        f"good,{HERE}/b,90",
        f'"last",{HERE}/g,',
    ]
    streams, faults = imported("\n".join(rows))
    assert [each["name"] for each in streams] == ["good", "last"]
    causes = ["quote", "'lost': url: unknown", "more cells", "rotate", "***", "scheme", "missing"]
    assert list(faults) == [2, 4, 5, 6, 7, 8, 9, 10]
    assert all(cause in fault for cause, fault in zip(causes, faults.values(), strict=False))
    assert "hunter2" not in str(faults)
    assert "header" in imported(f"porch,{HERE}/a")[1][1]
    assert read(Import(text=f"url,pasword\n{HERE}/a,x")).notes[0].endswith("not used: pasword")


@pytest.mark.parametrize("delimiter", [",", ";", "\t", "|", " ", ", ", '","'])
@pytest.mark.parametrize("url", [HERE, f"{HERE}/main", f"{HERE}/a.m3u8", f"{HERE}/a?channel=2"])
def test_a_row_with_no_header_is_refused_and_its_password_is_not_shown(url, delimiter):
    for cells in (
        [url, "admin", "hunter2"],
        [url, "hunter2"],
        [url, "admin", "p@hunter2.x/y=1"],
        ["admin", "hunter2", url],
    ):
        for above in ("", "#EXTM3U\n", "url\n"):
            streams, faults = imported(above + delimiter.join(cells))
            assert (streams, len(faults), "hunter2" in str(faults)) == ([], 1, False)
            assert "header" in str(faults) or cells[0] != url


@pytest.mark.parametrize(
    "rest",
    ["/i/a_,300,600,.mp4.csmil/master.m3u8", "/a;session=1", "/a?size=640,480&fps=2", "/a b.mp4"],
)
def test_a_url_may_hold_a_delimiter(rest):
    (stream,), _ = imported(f"http://u:a,b;c@127.0.0.1:1{rest}")
    assert stream["url"] == f"http://u:a%2Cb%3Bc@127.0.0.1:1{rest}"


def test_any_url_goes_in_under_an_extinf_line_or_in_a_quoted_cell():
    for text in (f"#EXTINF:-1,\n{HERE}/a,b", f'url\n"{HERE}/a,b"'):
        assert imported(text)[0][0]["url"] == f"{HERE}/a,b"


def test_rows_of_one_title_cost_steps_in_proportion_to_their_number():
    def steps(rows):
        events, before = [], sys.getprofile()
        text = "name,url\n" + "".join(f"Camera,{HERE}/{row}\n" for row in range(rows))
        sys.setprofile(lambda *_: events.append(None))
        try:
            streams, _ = imported(text)
        finally:
            sys.setprofile(before)
        assert streams[-1]["name"] == f"Camera-{rows}"
        return len(events)

    assert steps(500) < 11 * steps(50)


@pytest.mark.parametrize("value", ["#hunter2", "!hunter2", "&hunter2", "a #hunter2", "!secret x"])
def test_a_password_that_yaml_cuts_short_refuses_only_the_camera_that_needs_it(value):
    text = f"env:\n  A: {value}\nstreams:\n  a: rtsp://u:${{A}}@127.0.0.1/a\n  b: {HERE}/b"
    streams, faults = imported(text)
    assert [each["name"] for each in streams] == ["b"]
    assert "line 2" in faults[4] and "quotes" in faults[4] and "hunter2" not in faults[4]


def test_a_frigate_camera_is_scored_on_its_detect_input_and_traced_through_the_restream():
    door, yard = imported(SAMPLES["frigate.yml"])[0]
    assert door == {
        "name": "door",
        "url": "rtsp://viewer:0123@127.0.0.2:1/main",
        "substream": "rtsp://viewer:0123@127.0.0.2:1/sub",
        "tags": ["outside"],
    }
    assert (yard["paused"], "substream" in yard) == (True, False)
    door, yard = imported(SAMPLES["frigate.yml"], restream="127.0.0.9")[0]
    assert (door["substream"], yard["url"]) == (
        "rtsp://127.0.0.9:8554/door_sub",
        "rtsp://127.0.0.3:1/yard",
    )


def test_go2rtc_s_sources_options_and_variables():
    more = """
  cloud: nest:?client_secret=hunter2
  loop: ffmpeg:loop#video=h264
  locked: rtsp://u:${KEY}@127.0.0.5:1/a
"""
    (hall, protect, sideways), faults = imported(SAMPLES["go2rtc.yaml"] + more)
    assert hall["url"] == "rtsp://admin:secret@127.0.0.2:1/hall"
    assert (protect["url"], protect["verify_tls"]) == ("rtsps://127.0.0.3:1/abc", False)
    assert (sideways["url"], sideways["rotate"]) == ("rtsp://127.0.0.4:1/a", 270)
    assert "'cloud': only go2rtc can read" in faults[9] and "hunter2" not in faults[9]
    assert "itself" in faults[10] and "variable KEY" in faults[11]
    streams, _ = imported(SAMPLES["go2rtc.yaml"] + more, variables={"KEY": "a#b"})
    assert streams[-1]["url"] == "rtsp://u:a%23b@127.0.0.5:1/a"
    streams, faults = imported(SAMPLES["go2rtc.yaml"] + more, restream="127.0.0.9")
    assert (streams[3]["url"], faults) == ("rtsp://127.0.0.9:8555/cloud", {})


def test_a_config_s_anchors_are_followed_and_its_faults_quote_nothing():
    text = (
        f"x: &x {{<<: *x, ffmpeg: {{inputs: [{{path: '{HERE}/a'}}]}}}}\ncameras:\n  no: {{<<: *x}}"
    )
    assert imported(text) == ([{"name": "no", "url": f"{HERE}/a"}], {})
    for text, cause in (
        ("streams:\n  a: [hunter2\nb: c", "line 3"),
        ("streams:\n\ta: hunter2", "line 2.*not tabs"),
        ("streams: " + "[" * 900, "deep"),
    ):
        with pytest.raises(InvalidError, match=cause) as caught:
            imported(text)
        assert "hunter2" not in str(caught.value)


NAMES = st.text("""aé门 ,;|"'=+-@#.[]\\:""", min_size=1, max_size=8).map(str.strip)
NAMES = NAMES.filter(lambda name: name.strip("."))
URLS = st.sampled_from(
    [f"{HERE}/a", f'{HERE}/a,b;=c"', "udp://127.0.0.1:1", "http://u:p%2C%40@127.0.0.1:1/?key=1"]
)
STREAMS = st.fixed_dictionaries(
    {"name": NAMES, "url": URLS},
    optional={
        "tags": st.lists(NAMES, min_size=1, max_size=3, unique=True),
        "substream": URLS,
        "rotate": st.just(270),
        "verify_tls": st.just(False),
        "history": st.just(False),
        "paused": st.just(True),
        "transport": st.just("udp"),
        "headers": st.dictionaries(st.sampled_from(["referer", "X-key"]), NAMES, min_size=1),
        "zones": st.just([{"name": "a;=b", "box": [0.0, 0.1, 0.5, 1.0], "mask": True}]),
    },
)


@settings(max_examples=150)
@given(st.lists(STREAMS, min_size=1, max_size=3, unique_by=lambda stream: stream["name"]))
def test_an_export_is_read_back_whole_and_holds_no_formula(streams):
    assert imported(m3u.write(streams)) == (streams, {})
    text = table.write(streams)
    assert imported(text) == (streams, {})
    for delimiter in ",;":
        rows = csv.reader(io.StringIO(text), delimiter=delimiter)
        assert not [cell for row in rows for cell in row if cell.strip().startswith(tuple("=+-@"))]


@settings(max_examples=200)
@given(st.sampled_from(sorted(SAMPLES.values())), st.data())
def test_a_damaged_list_is_read_or_refused(text, data):
    pieces = st.sampled_from([*"\"',;:#&*[]{}\n\t\0 -", "#EXTSTREAMD:", "<<: ", "\\U", "9" * 30])
    for _ in range(3):
        start = data.draw(st.integers(0, len(text)))
        text = text[:start] + data.draw(pieces) + text[start + data.draw(st.integers(0, 9)) :]
    with suppress(InvalidError):
        streams, faults = imported(text)
        assert streams or faults
