"""A stand-in for NVIDIA's driver: torch counts one card, and fails on it with its real errors."""

import os
from pathlib import Path

import torch

_OUT_OF_MEMORY = "CUDA out of memory. Tried to allocate 20.00 MiB."
_ERRORS = {
    "old driver": "The NVIDIA driver on your system is too old (found version 12040).",
    "pascal": "CUDA error: no kernel image is available for execution on the device\nSearch for",
    "full": "CUDA error: out of memory",
    "no module": "CUDA unknown error - this may be due to an incorrectly set up environment",
    "broken": "CUDA error: uncorrectable ECC error encountered\nFor debugging consider",
}
_FREE_BYTES = {"nearly full": 2**28, "too small for the model": 2**31}
"""On these a small pass works, and loading the model does not."""


def install(card, patch=setattr):
    def fail():
        raise RuntimeError(_ERRORS.get(card, _OUT_OF_MEMORY))

    patch(torch.cuda, "device_count", lambda: 1)
    patch(torch.cuda, "_lazy_init", fail)  # torch calls it before any use of a card.
    if card in _FREE_BYTES:
        ones = torch.ones
        patch(torch, "ones", lambda *shape, device=None, **options: ones(*shape, **options))
        patch(torch.cuda, "mem_get_info", lambda _: (_FREE_BYTES[card], 2**33))


def variables(folder, card):
    """The environment in which every Python process has that card."""
    (folder := folder / "driver").mkdir()
    (folder / "nvidia-smi").touch(0o755)
    (folder / "sitecustomize.py").write_text(
        f"import runpy; runpy.run_path({str(Path(__file__))!r})['install']({card!r})"
    )
    return {
        name: os.pathsep.join(filter(None, [str(folder), os.environ.get(name)]))
        for name in ("PATH", "PYTHONPATH")
    }
