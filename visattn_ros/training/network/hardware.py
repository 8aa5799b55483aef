"""Where the networks are trained, and in what precision."""

from contextlib import AbstractContextManager, nullcontext

import torch


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def half_precision(device: torch.device, wanted: bool = True) -> AbstractContextManager[object]:
    """bfloat16 where there are instructions for it, which make a step a third shorter."""
    if not wanted:
        return nullcontext()
    if device.type == "cuda":
        is_fast = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        is_fast = torch.cpu._is_avx512_bf16_supported()
    return torch.autocast(device.type, torch.bfloat16, enabled=is_fast)
