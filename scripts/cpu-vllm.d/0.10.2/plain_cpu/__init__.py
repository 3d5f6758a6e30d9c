"""A vLLM platform plugin that needs no compiled kernel."""


def register() -> str:
    return "plain_cpu.platform.PlainCpuPlatform"
