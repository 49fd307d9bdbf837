"""The model's two networks, each loaded alone, on the device and in the precision that suit."""

import json
import logging
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors import SafetensorError
from tokenizers import Tokenizer
from transformers import PreTrainedModel, SiglipTextModel, SiglipVisionModel
from transformers.utils import logging as transformers_logging

from streamd.core.sample import Floats
from streamd.errors import InvalidError, UnavailableError
from streamd.model.cpu_tuning import tune
from streamd.model.devices import GpuError, check_gpu, explaining, gpus_named
from streamd.model.graphs import BATCH_SIZES, Forward, Graphs
from streamd.model.mosaic import QUARTERS, quarter_masks
from streamd.model.weights import fetch

CPU_BATCH = 1
"""Larger batches are no faster on a CPU, and hold up the first picture."""
CUDA_BATCH = BATCH_SIZES[0]
TEXT_BATCH = 8

POOLED = 1 + QUARTERS
"""The embeddings of a picture that come before its patches': the whole's, and its quarters'."""

PRECISION_NAMES = {torch.float32: "fp32", torch.bfloat16: "bf16", torch.float16: "fp16"}

# Loading changes settings that all threads share, such as torch's default type.
_loading = threading.Lock()

log = logging.getLogger(__name__)


def _cpu_precision() -> torch.dtype:
    # Emulated bf16 is slower than fp32.
    native = torch.cpu._is_avx512_bf16_supported() or torch.cpu._is_amx_tile_supported()
    return torch.bfloat16 if native else torch.float32


class PictureTower:
    def __init__(self, model: str, device: str = "auto", threads: int | None = None) -> None:
        """`auto` is the first GPU that runs the model, else the CPU. `auto:N` tries only GPU N."""
        if threads is not None:
            torch.set_num_threads(threads)
        faults = []
        for gpu in gpus_named(device):
            try:
                check_gpu(gpu)
                network = _load(SiglipVisionModel, model, torch.float16)
                with explaining(gpu):
                    self._set_up(network, torch.device("cuda", gpu))
                return
            except GpuError as error:
                faults.append(str(error))
        if device.startswith("cuda"):
            raise GpuError(faults[0])
        for fault in faults:
            log.warning("The model runs on the CPU, since %s", fault)
        self._set_up(_load(SiglipVisionModel, model, _cpu_precision()), torch.device("cpu"))

    def _set_up(self, network: Any, device: torch.device) -> None:
        """On a GPU this runs the model at every batch size, so a card that cannot fails here."""
        self._device, self._dtype = device, network.dtype
        self._network = network.to(device)
        self.size: int = self._network.config.image_size
        self.device = str(self._device)
        self.precision = PRECISION_NAMES[self._dtype]
        self.batch_size = CUDA_BATCH if self._device.type == "cuda" else CPU_BATCH
        side = self.size // self._network.config.patch_size
        masks = np.vstack([np.ones(side**2, np.bool_), quarter_masks(side)])
        self._pooled_patches = torch.from_numpy(masks).to(self._device)
        self._run: Forward = self._forward
        if self._device.type == "cuda":
            self._run = Graphs(self._forward, self.size, self._device)
        elif self._dtype == torch.float32:
            tune(self._network, side**2)

    @staticmethod
    def use_threads(count: int) -> None:
        """For what the calling thread embeds from now on."""
        if torch.get_num_threads() != count:
            torch.set_num_threads(count)

    @torch.inference_mode()
    def embed(self, pictures: NDArray[np.uint8]) -> Floats:
        """From RGB pictures [N, size, size, 3] to unit embeddings [N, POOLED + patches, D]."""
        if pictures.dtype != np.uint8 or pictures.shape[1:] != (self.size, self.size, 3):
            raise InvalidError(
                f"Pictures must be uint8 of shape [N, {self.size}, {self.size}, 3], "
                f"not {pictures.dtype} of shape {list(pictures.shape)}."
            )
        shape = POOLED + self._pooled_patches.shape[1], self._network.config.hidden_size
        embeddings = np.empty((len(pictures), *shape), np.float32)
        for start in range(0, len(pictures), self.batch_size):
            rows = slice(start, start + self.batch_size)
            embeddings[rows] = _unit(self._run(torch.from_numpy(pictures[rows].copy())))
        return embeddings

    def _forward(self, pictures: torch.Tensor) -> torch.Tensor:
        """Pictures go to the device as bytes, which are a quarter of the size of floats."""
        pixels = (pictures.permute(0, 3, 1, 2) / 127.5 - 1).to(self._dtype)
        network = self._network
        tokens = network.encoder(inputs_embeds=network.embeddings(pixels)).last_hidden_state
        return self._head(network.post_layernorm(tokens))

    def _head(self, tokens: torch.Tensor) -> torch.Tensor:
        """The model's attention pooling: over all patches, over each quarter, and of each alone.

        A patch that goes through it alone lands among the texts, as in MaskCLIP.
        """
        head, attention = self._network.head, self._network.head.attention
        weights, biases = attention.in_proj_weight.chunk(3), attention.in_proj_bias.chunk(3)
        inputs = head.probe.expand(len(tokens), POOLED, -1), tokens, tokens
        projected = list(map(torch.nn.functional.linear, inputs, weights, biases))
        probes, keys, values = (
            torch.unflatten(each, -1, (attention.num_heads, -1)).transpose(1, 2)
            for each in projected
        )
        pooled = torch.nn.functional.scaled_dot_product_attention(
            probes, keys, values, self._pooled_patches
        )
        hidden = attention.out_proj(torch.cat([pooled.transpose(1, 2).flatten(2), projected[2]], 1))
        embeddings: torch.Tensor = hidden + head.mlp(head.layernorm(hidden))
        return embeddings


class TextTower:
    """Always fp32 on the CPU, so that a phrase scores alike on every machine."""

    def __init__(self, model: str) -> None:
        self._network = _load(SiglipTextModel, model, torch.float32)
        self._length: int = self._network.config.max_position_embeddings
        tune(self._network, self._length)
        self._tokenizer = Tokenizer.from_file(str(fetch(model) / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        # The first SigLIP pads with its end token, "</s>". SigLIP 2 ends with "<eos>".
        is_siglip2 = self._tokenizer.token_to_id("<eos>") is not None
        self._padding = self._tokenizer.token_to_id("<pad>" if is_siglip2 else "</s>")
        if self._padding is None:
            raise InvalidError(f"The model {model!r} has a tokenizer with no padding token.")

    def tokens(self, text: str) -> list[int]:
        tokens: list[int] = self._tokenizer.encode(text.lower()).ids
        return tokens

    @torch.inference_mode()
    def embed(self, texts: Sequence[str]) -> Floats:
        """Unit rows."""
        # The model was trained on padded text, and pools the last position.
        padded = np.full((len(texts), self._length), self._padding, np.int64)
        for row, text in zip(padded, texts, strict=True):
            tokens = self.tokens(text)
            if len(tokens) > self._length:
                raise InvalidError(
                    f"The text is too long: the model reads {self._length} tokens, "
                    f"and this takes {len(tokens)}."
                )
            row[: len(tokens)] = tokens
        embeddings = np.empty((len(texts), self._network.config.projection_size), np.float32)
        for start in range(0, len(texts), TEXT_BATCH):
            rows = slice(start, start + TEXT_BATCH)
            output = self._network(input_ids=torch.from_numpy(padded[rows]))
            embeddings[rows] = _unit(output.pooler_output)
        return embeddings


def _unit(embeddings: torch.Tensor) -> Floats:
    return torch.nn.functional.normalize(embeddings.float(), dim=-1).cpu().numpy()


def _load(tower: type[PreTrainedModel], model: str, dtype: torch.dtype) -> Any:
    folder = fetch(model)
    try:
        _check_family(model, folder)
        with _loading, _quiet():
            return tower.from_pretrained(folder, dtype=dtype, local_files_only=True)
    except (OSError, SafetensorError, json.JSONDecodeError) as error:
        raise UnavailableError(f"Cannot read the model in {folder}: {error}") from error


def _check_family(model: str, folder: Path) -> None:
    family = json.loads((folder / "config.json").read_bytes()).get("model_type")
    if family != "siglip":
        raise InvalidError(
            f"The model {model!r} is of type {family!r}. "
            "streamd needs a SigLIP or SigLIP 2 model with a fixed picture size."
        )


@contextmanager
def _quiet() -> Iterator[None]:
    """Without this, transformers lists the other tower's weights as unexpected."""
    logs: Any = transformers_logging
    verbosity, had_bars = logs.get_verbosity(), logs.is_progress_bar_enabled()
    logs.set_verbosity_error()
    logs.disable_progress_bar()
    try:
        yield
    finally:
        logs.set_verbosity(verbosity)
        if had_bars:
            logs.enable_progress_bar()
