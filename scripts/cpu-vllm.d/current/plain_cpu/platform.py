"""vLLM's CPU platform, pointed at this plugin's attention and worker."""

from typing import TYPE_CHECKING

from vllm.platforms.cpu import CpuPlatform
from vllm.platforms.interface import CpuArchEnum

if TYPE_CHECKING:  # vllm.config itself imports the platform
    from vllm.config import VllmConfig


class PlainCpuPlatform(CpuPlatform):
    @classmethod
    def get_cpu_architecture(cls) -> CpuArchEnum:
        # On x86 vLLM insists on Triton. Elsewhere it has a model runner that needs none.
        return CpuArchEnum.OTHER

    @classmethod
    def import_kernels(cls) -> None:
        """Imports nothing, as the wheel's kernels are for CUDA."""

    @classmethod
    def get_attn_backend_cls(cls, *args: object, **kwargs: object) -> str:
        return "plain_cpu.attention.Backend"

    @classmethod
    def check_and_update_config(cls, vllm_config: "VllmConfig") -> None:
        parallel = vllm_config.parallel_config
        executor = parallel.distributed_executor_backend
        super().check_and_update_config(vllm_config)
        # vLLM asks for a worker process in order to bind threads. It would spin on a core while it waits.
        parallel.distributed_executor_backend = executor
        parallel.worker_cls = "plain_cpu.worker.Worker"
        vllm_config.compilation_config.custom_ops = ["none"]
