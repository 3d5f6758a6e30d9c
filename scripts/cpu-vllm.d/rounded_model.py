"""Copies a model with the weights of its layers rounded to so many bits.

    rounded_model.py MODEL BITS FOLDER

Each run of 32 weights gets its own scale and offset. The copy stores the rounded
values as ordinary floats, so it loads without a quantized kernel.
"""

import shutil
import sys
from pathlib import Path

import torch
from huggingface_hub import snapshot_download
from safetensors.torch import load_file, save_file

GROUP = 32


def rounded(weights: torch.Tensor, bits: int) -> torch.Tensor:
    groups = weights.float().reshape(-1, GROUP)
    low = groups.amin(dim=1, keepdim=True)
    step = (groups.amax(dim=1, keepdim=True) - low).clamp(min=1e-12) / (2**bits - 1)
    return (((groups - low) / step).round() * step + low).reshape(weights.shape)


def main(model: str, bits: int, folder: Path) -> None:
    source = Path(snapshot_download(model, allow_patterns=["*.json", "merges.txt", "model.safetensors"]))
    folder.mkdir(parents=True, exist_ok=True)
    for settings in [*source.glob("*.json"), *source.glob("*.txt")]:
        shutil.copyfile(settings, folder / settings.name)
    tensors = load_file(source / "model.safetensors")
    for name, weights in tensors.items():
        if weights.dim() == 2 and ".layers." in name:
            tensors[name] = rounded(weights, bits)
    save_file(tensors, folder / "model.safetensors", metadata={"format": "pt"})


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), Path(sys.argv[3]))
