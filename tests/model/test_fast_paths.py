import numpy as np
import pytest
import torch
from transformers import SiglipVisionModel

from streamd.demo.filming import PHOTOS, frames
from streamd.model.cpu_tuning import tune
from streamd.model.towers import PictureTower
from streamd.model.weights import DEFAULT_MODEL, fetch


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
@pytest.mark.parametrize("count", [1, 3, 9, 70])
def test_a_gpu_agrees_with_the_cpu_at_every_batch_size(count):
    photos = np.stack(
        list(frames([(path.stem, 1) for path in PHOTOS.glob("*.jpg")], (224, 224), 1))
    )
    chosen = np.arange(count) % len(photos)
    on_gpu = PictureTower(DEFAULT_MODEL, "cuda").embed(photos[chosen])
    on_cpu = PictureTower(DEFAULT_MODEL, "cpu").embed(photos)[chosen]
    assert (on_gpu * on_cpu).sum(axis=1).min() > 0.995


def test_the_tuned_network_agrees_with_the_plain_one():
    plain = SiglipVisionModel.from_pretrained(fetch(DEFAULT_MODEL))
    pixels = torch.rand(1, 3, 224, 224, generator=torch.Generator().manual_seed(0)) * 2 - 1
    with torch.inference_mode():
        expected = plain(pixels).pooler_output
        tune(plain, tokens=196)
        torch.testing.assert_close(plain(pixels).pooler_output, expected, atol=1e-3, rtol=0)
