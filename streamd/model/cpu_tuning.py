"""The same fp32 arithmetic in less time, on a CPU."""

import math
from typing import Any

import torch

_GELU_SCALE = 2 * math.sqrt(2 / math.pi)
_GELU_CUBIC = 0.044715


class _Gelu(torch.nn.Module):
    """The tanh form, written with a sigmoid, which torch computes several times faster."""

    def forward(self, values: torch.Tensor) -> torch.Tensor:
        gate = (values * values).mul_(_GELU_SCALE * _GELU_CUBIC).add_(_GELU_SCALE).mul_(values)
        return values.mul_(gate.sigmoid_())


class _PackedLinear(torch.nn.Module):
    """MKL otherwise rearranges the weights for every call."""

    def __init__(self, linear: torch.nn.Linear, rows: int) -> None:
        super().__init__()
        self._weight, self._bias, self._rows = linear.weight.detach(), linear.bias.detach(), rows
        self._packed = torch.ops.mkl._mkl_reorder_linear_weight(self._weight, rows)

    def forward(self, values: torch.Tensor) -> Any:
        return torch.ops.mkl._mkl_linear(values, self._packed, self._weight, self._bias, self._rows)


def tune(network: Any, tokens: int) -> None:
    """Change a SigLIP network in place, for one picture or text of so many tokens at a time."""
    if network.config.hidden_act == "gelu_pytorch_tanh":
        for layer in network.encoder.layers:
            layer.mlp.activation_fn = _Gelu()
    if torch.backends.mkl.is_available():  # type: ignore[no-untyped-call]
        for name, module in list(network.encoder.named_modules()):
            if isinstance(module, torch.nn.Linear):
                network.encoder.set_submodule(name, _PackedLinear(module, tokens))
