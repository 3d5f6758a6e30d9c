"""vLLM's CPU platform, pointed at this plugin's attention and worker."""

from typing import TYPE_CHECKING

from vllm.platforms.cpu import CpuPlatform

if TYPE_CHECKING:  # vllm.config itself imports the platform
    from vllm.config import VllmConfig


class PlainCpuPlatform(CpuPlatform):
    @classmethod
    def get_attn_backend_cls(cls, *args: object, **kwargs: object) -> str:
        return "plain_cpu.attention.Backend"

    @classmethod
    def check_and_update_config(cls, vllm_config: "VllmConfig") -> None:
        super().check_and_update_config(vllm_config)
        vllm_config.compilation_config.custom_ops = ["none"]
        vllm_config.parallel_config.worker_cls = "plain_cpu.worker.Worker"
