"""Dropout whose masks are a hash of one random key an image, so the kernels can make them too."""

import torch
from torch import Tensor


def draw_keys(batch: int) -> Tensor:
    return torch.randint(-(2**31), 2**31, (batch,), dtype=torch.int32)


def drop(x: Tensor, share: float) -> Tensor:
    """Zero this share of `x` (batch, ...) at random, and scale the rest up to keep the mean."""
    if not share:
        return x
    places = torch.arange(x[0].numel(), dtype=torch.int32, device=x.device)
    bits = draw_keys(len(x)).to(x.device)[:, None] + places
    # Multiply and fold, in 32 bits that wrap around. `kept` in kernels/lanes.py does the same.
    bits *= 0x2C1B3C6D
    bits ^= (bits >> 16) & 0xFFFF
    bits *= 0x7FEB352D
    bits ^= (bits >> 15) & 0x1FFFF
    bits *= 0x297A2D39
    return x * (bits >= int(share * 2**32) - 2**31).view(x.shape) / (1 - share)
