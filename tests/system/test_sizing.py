import json

import pytest

from streamd.daemon.sizing import devices
from tests.support.daemon import run

GB = 2**30


@pytest.mark.parametrize(
    ("device", "workers", "cores", "gpus", "expected"),
    [
        ("auto", None, 2, [], ["cpu"]),
        ("auto", None, 32, [], ["cpu"] * 4),
        ("cpu", None, 2, [80 * GB], ["cpu"]),
        ("auto", None, 16, [80 * GB], ["cuda:0"] * 8),
        ("auto", None, 16, [4 * GB], ["cuda:0"]),
        ("auto", None, 8, [80 * GB] * 2, ["cuda:0", "cuda:1"] * 2),
        ("auto", None, 2, [80 * GB] * 3, ["cuda:0", "cuda:1", "cuda:2"]),
        ("cuda:1", 2, 8, [80 * GB] * 2, ["cuda:1"] * 2),
        ("auto", 0, 8, [80 * GB], []),
    ],
)
def test_workers_are_sized_to_the_machine(device, workers, cores, gpus, expected):
    assert devices(device, workers, cores, gpus) == expected


def test_the_doctor_names_the_device_and_estimates_capacity(tmp_path):
    result = run(tmp_path, "doctor", "--device", "cpu", "--json")
    report = json.loads(result.stdout)
    assert result.returncode == 0
    assert "on cpu in " in next(
        each["detail"] for each in report["checks"] if each["part"] == "model"
    )
    assert report["capacity"]["quiet"] > report["capacity"]["busy"]


def test_the_doctor_says_what_is_wrong_and_goes_on(tmp_path):
    result = run(tmp_path, "doctor", "--redis", "redis://127.0.0.1:1", STREAMD_MODEL="no/model")
    assert result.returncode == 1
    assert "cannot reach Redis" in result.stdout
    assert "streamd calibrate" in result.stdout
