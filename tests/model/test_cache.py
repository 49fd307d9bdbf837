import numpy as np
import pytest

from streamd.errors import UnavailableError
from streamd.model.cache import EmbeddingCache


def computed(cache, *shades):
    """Embeds flat pictures, and returns the shades that had to be computed."""
    asked = []

    def compute(pictures):
        asked.extend(pictures[:, 0, 0, 0].tolist())
        return pictures[:, 0, 0].astype(np.float32)

    pictures = np.stack([np.full((2, 2, 3), shade, np.uint8) for shade in shades])
    assert cache.embed(pictures, compute)[:, 0].tolist() == list(shades)
    return asked


def test_a_picture_is_embedded_once_for_each_model(tmp_path):
    path = tmp_path / "new" / "cache.sqlite"
    with EmbeddingCache(path, "a") as first, EmbeddingCache(path, "a") as second:
        assert computed(first, 1, 2, 1) == [1, 2]
        assert computed(second, 3, 2, 1) == [3]
    with EmbeddingCache(path, "b") as other:
        assert computed(other, 1) == [1]


def test_the_oldest_go_when_it_is_full(tmp_path):
    with EmbeddingCache(tmp_path / "cache.sqlite", "a", capacity=2) as cache:
        computed(cache, 1, 2, 3)
        assert computed(cache, 1, 2, 3) == [1]


def test_a_damaged_file_is_named(tmp_path):
    (path := tmp_path / "cache.sqlite").write_text("not a database, though long enough for one")
    with pytest.raises(UnavailableError, match="safe to delete"):
        EmbeddingCache(path, "a")
