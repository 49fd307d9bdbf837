import numpy as np
import pytest

from streamd.maps.layout import lay_out


def groups(count, size):
    dice = np.random.default_rng(0)
    points = np.repeat(dice.normal(size=(count, 64)), size, axis=0)
    points += dice.normal(0, 0.1, points.shape)
    return (points / np.linalg.norm(points, axis=1, keepdims=True)).astype(np.float32)


def test_alike_pictures_share_a_cluster_and_lie_together():
    cells = lay_out(groups(4, 10))
    assert [len(set(each)) for each in cells[:, 2].reshape(4, 10)] == [1] * 4
    assert len(set(cells[:, 2])) == 4
    apart = np.linalg.norm(cells[:, None, :2] - cells[None, :, :2], axis=2)
    same = cells[:, None, 2] == cells[None, :, 2]
    assert 2 * apart[same].mean() < apart[~same].mean()


@pytest.mark.parametrize("count", [1, 2, 3, 4, 9])
def test_even_equal_pictures_get_a_cell_each(count):
    cells = lay_out(np.repeat(groups(1, 1), count, axis=0))
    assert len({tuple(cell) for cell in cells}) == count
    assert not cells[:, 2].any()
