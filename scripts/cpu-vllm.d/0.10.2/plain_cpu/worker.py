"""vLLM's CPU worker, with no listener beyond loopback."""

import tempfile

import torch
from vllm.v1.worker.cpu_worker import CPUWorker

# GPT-2's activation layer looks this kernel up, then runs without it.
torch.ops._C.gelu_new = None


class Worker(CPUWorker):
    def init_device(self) -> None:
        # PyTorch's TCP rendezvous listens on every interface; a file does not.
        self.rendezvous = tempfile.TemporaryDirectory(prefix="cpu-vllm-")
        self.distributed_init_method = f"file://{self.rendezvous.name}/store"
        super().init_device()
