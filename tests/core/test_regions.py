import numpy as np
import pytest

from streamd.core.regions import CODE_LENGTH, FULL, box_within, products, quantise
from streamd.core.views import Box


@pytest.mark.parametrize("shape", [(50,), (40, 32)])
def test_a_product_with_packed_codes_is_near_that_with_the_numbers(shape):
    dice = np.random.default_rng(0)
    codes = dice.normal(size=(np.prod(shape), CODE_LENGTH)).astype(np.float32)
    direction = dice.normal(size=CODE_LENGTH).astype(np.float32) / np.sqrt(np.float32(CODE_LENGTH))
    found = products(quantise(codes).reshape(shape), direction)
    assert found.shape == shape
    assert np.abs(found.ravel() - codes @ direction).mean() < 0.15


def test_a_region_of_a_crop_is_placed_in_the_whole_picture():
    (region,) = quantise(np.ones((1, CODE_LENGTH), np.float32))
    region["box"] = 0, FULL // 5, FULL, FULL
    assert box_within(region, Box(0.5, 0.0, 0.7, 0.5)) == (0.5, 0.1, 0.7, 0.5)
