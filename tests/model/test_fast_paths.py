import numpy as np
import pytest
import torch
from transformers import SiglipVisionModel

from streamd.demo.slideshow import PHOTOS, frames
from streamd.model.cpu_tuning import tune
from streamd.model.towers import POOLED, PictureTower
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
    cosines = (on_gpu * on_cpu).sum(axis=-1)
    assert cosines[:, 0].min() > 0.995 and cosines.mean() > 0.99


def test_the_own_pooling_agrees_with_the_model_s(encoder, pictures):
    plain = SiglipVisionModel.from_pretrained(fetch(DEFAULT_MODEL))
    with torch.inference_mode():
        pixels = torch.tensor(pictures["cat"]).permute(2, 0, 1)[None] / 127.5 - 1
        tokens = plain(pixels).last_hidden_state
        corner = tokens.unflatten(1, (14, 14))[:, :7, 7:].flatten(1, 2)
        expected = torch.cat([plain.head(each) for each in (tokens, corner, tokens[:, 90:91])])
    found = encoder.embed(pictures["cat"][None])[0, [0, 2, POOLED + 90]]
    assert torch.cosine_similarity(expected, torch.tensor(found)).min() > 0.98


def test_the_tuned_network_agrees_with_the_plain_one():
    plain = SiglipVisionModel.from_pretrained(fetch(DEFAULT_MODEL))
    pixels = torch.rand(1, 3, 224, 224, generator=torch.Generator().manual_seed(0)) * 2 - 1
    with torch.inference_mode():
        expected = plain(pixels).pooler_output
        tune(plain, tokens=196)
        torch.testing.assert_close(plain(pixels).pooler_output, expected, atol=1e-3, rtol=0)
