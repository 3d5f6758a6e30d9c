"""vLLM's CPU worker, over this plugin's kernels."""

import torch
from vllm.v1.worker.cpu_worker import CPUWorker

from plain_cpu import kernels

for name in kernels.__all__:
    setattr(torch.ops._C, name, getattr(kernels, name))

Worker = CPUWorker
