import numpy as np
import pytest

from streamd.errors import UnavailableError
from streamd.model.cache import EncodingCache
from tests.support.toys import seen


class Model:
    """Encodes a flat picture as its shade."""

    def __init__(self):
        self.asked = []

    def __call__(self, pictures, crops):
        self.asked += pictures[:, 0, 0, 0].tolist()
        shades = pictures[:, 0, 0, 0].repeat(np.maximum(crops, 1))
        return [seen("a", 0, shade).encoding for shade in shades]


def shades_from(cache, *shades, crops=()):
    pictures = np.stack([np.full((2, 2, 3), shade, np.uint8) for shade in shades])
    return [each.embedding[0] for each in cache.encode(pictures, crops)]


def test_a_picture_is_encoded_once_for_each_model(tmp_path):
    path, model = tmp_path / "new" / "cache.sqlite", Model()
    with EncodingCache(path, "a", model) as first, EncodingCache(path, "a", model) as second:
        assert shades_from(first, 1, 2, 1) == [1, 2, 1]
        assert shades_from(second, 3, 2, 1) == [3, 2, 1]
    with EncodingCache(path, "b", model) as other:
        shades_from(other, 1)
    assert model.asked == [1, 2, 3, 1]


def test_a_mosaic_is_kept_with_each_of_its_crops(tmp_path):
    with EncodingCache(tmp_path / "cache.sqlite", "a", model := Model()) as cache:
        for _ in range(2):
            assert shades_from(cache, 1, 1, 2, crops=[0, 3, 1]) == [1, 1, 1, 1, 2]
    assert model.asked == [1, 1, 2]


def test_the_oldest_go_when_it_is_full(tmp_path):
    with EncodingCache(tmp_path / "cache.sqlite", "a", model := Model(), capacity=2) as cache:
        shades_from(cache, 1, 2, 3)
        shades_from(cache, 1, 2, 3)
    assert model.asked == [1, 2, 3, 1]


def test_a_damaged_file_is_named(tmp_path):
    (path := tmp_path / "cache.sqlite").write_text("not a database, though long enough for one")
    with pytest.raises(UnavailableError, match="safe to delete"):
        EncodingCache(path, "a", Model())
