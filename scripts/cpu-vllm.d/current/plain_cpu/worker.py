"""vLLM's CPU worker, over this plugin's kernels."""

from functools import cache

import torch
from torch import Tensor
from vllm.v1.worker.cpu_worker import CPUWorker

from plain_cpu import kernels

for name in kernels.__all__:
    setattr(torch.ops._C, name, getattr(kernels, name))

plain_linear = torch.nn.functional.linear


@cache
def widened(weight: Tensor) -> Tensor:
    return weight.float()


def linear(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """Adds up 16-bit products in 32 bits, as a GPU does. PyTorch's own way is very slow on most CPUs."""
    if x.dtype == torch.float32:
        return plain_linear(x, weight, bias)
    return plain_linear(x.float(), widened(weight), None if bias is None else bias.float()).to(x.dtype)


torch.nn.functional.linear = linear

Worker = CPUWorker
