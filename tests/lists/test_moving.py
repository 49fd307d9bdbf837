import json
from pathlib import Path

import pytest

from tests.support.daemon import run
from tests.support.tokens import named_token

SAMPLES = Path(__file__).parent / "samples"


@pytest.mark.parametrize("name", ["list.csv", "list.m3u"])
def test_streams_move_through_a_file_and_only_an_admin_sees_their_secrets(daemon, tmp_path, name):
    daemon.post("/streams/import", text=(SAMPLES / "cameras.csv").read_text())
    zones = [{"name": "gate", "box": [0, 0, 0.5, 1], "mask": True}]
    daemon.add(
        "gate", "rtsp://127.0.0.1:1/gate", zones=zones, paused=True, history=False, transport="udp"
    )
    daemon.add("news", "http://127.0.0.1:1/a", paused=True, headers={"Cookie": "hunter2"})
    before = daemon.get("/export", secrets=True)
    with named_token(daemon, "rules") as caller:
        assert caller.api.get("/export?secrets=true").status_code == 403
        masked = caller.api.get("/export", params={"format": name[-3:]}).json()
    assert ("p%40ss" in masked["text"], masked["streams"], masked["masked"]) == (False, 5, 2)
    assert "hunter2" not in masked["text"]
    again = daemon.post("/streams/import", text=masked["text"])
    assert [each["duplicate"] for each in again["refused"]] == [True] * 5

    assert daemon.cli("export", tmp_path / name, "--secrets").returncode == 0
    assert (tmp_path / name).stat().st_mode & 0o777 == 0o600
    daemon.clear()
    assert daemon.cli("import", tmp_path / name).stdout == "Added 5 streams.\n"
    assert daemon.get("/export", secrets=True) == before


def test_a_second_import_shows_its_bad_row_first(daemon, tmp_path):
    text = "url,paused\n" + "".join(f"rtsp://127.0.0.1:1/{row},yes\n" for row in range(20))
    daemon.post("/streams/import", text=text)
    (file := tmp_path / "again.csv").write_text(text + "ftp://127.0.0.1/a,yes")
    first, *rest = daemon.cli("import", file).stderr.splitlines()
    assert first.startswith("Line 22: url: unknown scheme")
    assert (len(rest), "17 more" in rest[-1]) == (4, True)


def test_a_made_up_name_collides_only_for_the_same_url(daemon):
    def add(path):
        return daemon.api.post("/streams", json={"url": f"rtsp://127.0.0.1:1/{path}"})

    names = [add(path).json()["name"] for path in ("door/live", "yard/live", "live?channel=5")]
    assert names == ["127.0.0.1-live", "127.0.0.1-live-2", "127.0.0.1-live-channel-5"]
    again = add("yard/live")
    assert (again.status_code, "127.0.0.1-live-2" in again.text) == (409, True)


def test_a_frigate_config_is_filled_from_the_command_s_environment(daemon):
    command = ("import", SAMPLES / "frigate.yml", "--json")
    assert json.loads(daemon.cli(*command, "--dry-run").stdout)["added"] == ["door", "yard"]
    assert daemon.get("/streams")["streams"] == []
    assert run(daemon.folder, *command, FRIGATE_USER="guard").returncode == 0
    assert daemon.get("/streams/door")["substream"] == "rtsp://guard:***@127.0.0.2:1/sub"
