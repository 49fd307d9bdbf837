"""Real processes, and real faults. `make soak` runs the long form."""

import pytest

from tests.support.videos import write_video


@pytest.fixture
def soak(request):
    return request.config.getoption("--soak")


@pytest.fixture
def soak_only(soak):
    if not soak:
        pytest.skip("only in `make soak`")


@pytest.fixture
def cat(tmp_path):
    return write_video(tmp_path / "cat.mp4", [("cat", 4)], keyframe_seconds=1)
