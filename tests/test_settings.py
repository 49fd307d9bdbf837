import os
from pathlib import Path

import pytest
import yaml

from streamd.errors import InvalidError
from streamd.sampling.look_planner import DEFAULT_BUDGET
from streamd.settings import Settings, load_settings

SAMPLE = Path(__file__).parents[1] / "configs" / "streamd.yaml"


@pytest.fixture(autouse=True)
def no_variables(monkeypatch):
    for name in [name for name in os.environ if name.startswith("STREAMD_")]:
        monkeypatch.delenv(name)


@pytest.fixture
def load(tmp_path):
    def from_text(text, encoding="utf-8", **options):
        (tmp_path / "config.yaml").write_bytes(text.encode(encoding))
        return load_settings(tmp_path / "config.yaml", **options)

    return from_text


def test_the_sample_config_holds_every_setting_at_its_default():
    assert set(yaml.safe_load(SAMPLE.read_text())) == set(Settings.model_fields)
    assert dict(load_settings(SAMPLE)) == dict(load_settings())
    assert load_settings().budget == DEFAULT_BUDGET


def test_the_sample_config_s_examples_are_valid(load):
    settings = load(SAMPLE.read_text().replace("[]\n#  ", "\n  ").replace("\n#  ", "\n  "))
    assert settings.streams[0].url.password == "any @ # / ? % text"
    assert settings.rules[0].for_seconds == 3
    assert settings.rules[0].notify == [settings.receivers[0].name]


def test_an_option_beats_a_variable_which_beats_the_file(load, monkeypatch):
    monkeypatch.setenv("STREAMD_MEMORY_M", "6")
    monkeypatch.setenv("STREAMD_WORKERS", "2")
    settings = load("memory: max\nmemory_m: 5\nworkers: 1", workers=3, device=None)
    assert (settings.memory, settings.memory_m, settings.workers) == ("max", 6, 3)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_values_stay_as_they_were_typed(load, encoding):
    text = "Streams:\r\n- {Name: no, url: 'rtsp://cam.example/a', password: 0123, tags: café}\r\n"
    (stream,) = load(text, encoding).streams
    assert (stream.name, stream.url.password, stream.tags) == ("no", "0123", ["café"])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("listn: 127.0.0.1:1", "unknown key 'listn' \\(did you mean 'listen'"),
        ("streams: [{url: 'rtsp://u:hunter2@h/a', tgas: [a]}]", "'streams.0.tgas'.*'tags'"),
        ("streams: [{url: 'ftp://u:hunter2@h/a'}]", "streams.0.url: unknown scheme"),
        ("streams:\n- url: rtsp://u:hunter2@h/a: [", "line 2 is not valid YAML"),
        ("streams: []\nstreams: []", "'streams' is given twice"),
        ("memory: wells", "memory: Input should be 'welling'"),
        ("listen: 8470", "HOST:PORT"),
        ("- a\n- b", "must be a mapping"),
        ("a: " + "[" * 5000, "nested too deeply"),
    ],
)
def test_a_bad_config_names_the_cause_and_no_secret(load, text, cause):
    with pytest.raises(InvalidError, match=cause) as caught:
        load(text)
    assert "hunter2" not in str(caught.value)


def test_files_may_be_streams_by_default_only_on_loopback(monkeypatch):
    assert Path.cwd() in load_settings().allowed_media
    assert load_settings(listen="0.0.0.0:8470").allowed_media == []
    monkeypatch.setenv("STREAMD_MEDIA_DIRS", f"/srv/a{os.pathsep}/srv/b")
    assert load_settings().allowed_media == [Path("/srv/a"), Path("/srv/b")]
