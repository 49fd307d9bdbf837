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
    daemon.add("gate", "rtsp://127.0.0.1:1/gate", zones=zones, paused=True, history=False)
    before = daemon.get("/export", secrets=True)
    with named_token(daemon, "rules") as caller:
        assert caller.api.get("/export?secrets=true").status_code == 403
        masked = caller.api.get("/export", params={"format": name[-3:]}).json()
    assert ("p%40ss" in masked["text"], masked["streams"], masked["masked"]) == (False, 4, 1)
    again = daemon.post("/streams/import", text=masked["text"])
    assert [each["error"].endswith("already") for each in again["refused"]] == [True] * 4

    assert daemon.cli("export", tmp_path / name, "--secrets").returncode == 0
    assert (tmp_path / name).stat().st_mode & 0o777 == 0o600
    daemon.clear()
    assert daemon.cli("import", tmp_path / name).stdout == "Added 4 streams.\n"
    assert daemon.get("/export", secrets=True) == before


def test_a_frigate_config_is_filled_from_the_command_s_environment(daemon):
    command = ("import", SAMPLES / "frigate.yml", "--json")
    assert json.loads(daemon.cli(*command, "--dry-run").stdout)["added"] == ["door", "yard"]
    assert daemon.get("/streams")["streams"] == []
    assert run(daemon.folder, *command, FRIGATE_USER="guard").returncode == 0
    assert daemon.get("/streams/door")["substream"] == "rtsp://guard:***@127.0.0.2:1/sub"
