"""Stands in for the package behind the http_* metrics. vLLM mounts /metrics by itself."""

from typing import Self


class Instrumentator:
    def __init__(self, **kwargs: object) -> None:
        pass

    def add(self, *args: object, **kwargs: object) -> Self:
        return self

    instrument = expose = add
