"""`streamd backup` and `restore`."""

import json
import stat
import zipfile
from contextlib import contextmanager

import pytest

from streamd.backup import archive, restore, save
from streamd.errors import ConflictError, InvalidError
from streamd.settings import Settings
from streamd.store import keys
from streamd.store.evidence import Evidence
from tests.support.daemon import Daemon, run
from tests.support.redis import Server, led_by_a_server
from tests.support.waiting import wait_for

KINDS = ("rules", "concepts", "tokens", "receivers", "silences")


def test_everything_moves_from_a_running_daemon_to_a_new_one(daemon, still, tmp_path):
    daemon.add("porch", still("cat"), tags=["outside"])
    daemon.add("gate", "rtsp://127.0.0.1:1/main", username="admin", password="hunter2", paused=True)
    daemon.post("/rules", name="cats", query="a cat", streams=["porch"])

    def alerts_of(each):
        return each.get("/alerts", rule="cats", stream="porch", state="firing")["alerts"]

    (alert,) = wait_for(lambda: alerts_of(daemon))
    picture_path = f"/alerts/{alert['id']}/picture"
    clip = daemon.api.get(f"/alerts/{alert['id']}/clip").raise_for_status().content
    picture = wait_for(lambda: (found := daemon.api.get(picture_path)).is_success and found.content)
    made = {kind: daemon.get(f"/{kind}") for kind in KINDS}

    file = tmp_path / "backup.zip"
    saved = daemon.cli("backup", file, "--json")
    assert json.loads(saved.stdout)["streams"] == 2, saved.stderr
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert b"hunter2" in zipfile.ZipFile(file).read(archive.STORE)
    assert "exists already" in daemon.cli("backup", file).stderr
    assert (
        "another streamd"
        in daemon.cli("restore", file, "--data-dir", daemon.folder / "data").stderr
    )

    restored = run(tmp_path, "restore", file, "--data-dir", tmp_path / "data")
    assert "streams: 2, rules: 1" in restored.stdout, restored.stderr
    with Daemon(tmp_path) as other:
        other.wait_until("porch")
        wait_for(lambda: not other.get("/rules/cats")["fault"])  # Its query is read again.
        assert {kind: other.get(f"/{kind}") for kind in KINDS} == made
        assert [each["name"] for each in other.get("/streams")["streams"]] == ["gate", "porch"]
        assert [each["id"] for each in alerts_of(other)] == [alert["id"]]
        assert other.api.get(picture_path).content == picture
        assert other.api.get(f"/alerts/{alert['id']}/clip").content == clip


@contextmanager
def stored(settings):
    settings.data_dir.mkdir(exist_ok=True)
    with save.store_of(settings, start=True) as client:
        yield client


def fill(settings, word):
    with stored(settings) as client:
        client.hset(keys.RULES, word, "{}")
    Evidence.of(settings).write(f"alerts/{'a' * 20}/{word}.jpg", word.encode())
    save.file_stores(settings)["models"].write("own/calibration.json", word.encode())


def contents(settings):
    with stored(settings) as client:
        rules = client.hkeys(keys.RULES)
    calibration = (settings.data_dir / "models/own/calibration.json").read_text()
    return rules, list(Evidence.of(settings).sizes()), calibration


@pytest.fixture
def file(tmp_path):
    """A backup, made with no daemon running."""
    fill(settings := Settings(data_dir=tmp_path / "first"), "first")
    save.save(save.pieces_at_rest(settings), tmp_path / "first.zip")
    return tmp_path / "first.zip"


def test_a_restore_replaces_only_when_told_to_and_keeps_what_it_replaces(tmp_path, file):
    with Server(tmp_path) as server:
        settings = Settings(data_dir=tmp_path / "second", redis=server.url)
        fill(settings, "second")
        Evidence.of(settings).write("examples/holiday.jpg", b"not streamd's")
        before = contents(settings)
        with pytest.raises(ConflictError, match="--replace"):
            restore.restore(settings, file, replace=False)
        with led_by_a_server(server.client), pytest.raises(ConflictError, match="is running"):
            restore.restore(settings, file, replace=True)
        assert contents(settings) == before

        replaced = restore.restore(settings, file, replace=True)["replaced"]
        assert contents(settings) == ([b"first"], [f"alerts/{'a' * 20}/first.jpg"], "first")
        assert Evidence.of(settings).read("examples/holiday.jpg") == b"not streamd's"
        restore.restore(settings, replaced, replace=True)
        assert contents(settings) == before


def test_a_file_that_is_not_a_whole_backup_changes_nothing(tmp_path, file):
    whole, bad, settings = (
        file.read_bytes(),
        tmp_path / "bad.zip",
        Settings(data_dir=tmp_path / "d"),
    )

    def refusal():
        with pytest.raises(InvalidError) as raised:
            restore.restore(settings, bad, replace=True)
        assert not settings.data_dir.exists()
        return str(raised.value)

    assert "No such file" in refusal()
    bad.write_bytes(whole[:-40])
    assert "cut short" in refusal()
    bad.write_bytes(whole.replace(b".jpgfirst", b".jpgfirsT"))
    assert "damaged, at evidence/alerts/" in refusal()
    bad.write_bytes(b"".join(archive.pack([(archive.STORE, b""), ("evidence/../../out", b"")], {})))
    assert "not a streamd backup" in refusal()
    bad.write_bytes(b"".join(archive.pack([(archive.STORE, b"")], {"format": 99})))
    assert "upgrade streamd" in refusal()


def test_there_is_no_empty_backup_of_a_mistyped_folder(tmp_path):
    result = run(tmp_path, "backup", "out.zip", "--data-dir", "typo")
    assert (result.returncode, "nothing is stored" in result.stderr) == (1, True)
    assert not {"typo", "out.zip"} & {path.name for path in tmp_path.iterdir()}
