"""What a strip model sees of the pixels just above and before each pixel."""

from torch import Tensor
from torch.nn import functional as F

UP, ASIDE = 3, 6  # rows above, and columns to either side
SPAN = 2 * ASIDE + 1
WINDOW = UP * SPAN + ASIDE  # those of them that are drawn already


def contrast(levels: Tensor) -> Tensor:
    """Black is 0 and any ink is over 1, so that the faint first pixel of a dot stands out."""
    return levels / 8 + (levels > 0)


def framed(images: Tensor) -> Tensor:
    return F.pad(contrast(images), (ASIDE, ASIDE, UP, 0))


def windows(ink: Tensor) -> Tensor:
    """A view of `framed` images: (batch, side, side, UP + 1, SPAN)."""
    return ink.unfold(1, UP + 1, 1).unfold(2, SPAN, 1)


def earlier(around: Tensor) -> Tensor:
    """Windows without the pixel itself and those after it: (..., WINDOW)."""
    return around.flatten(-2)[..., :WINDOW]


def touching(around: Tensor) -> Tensor:
    """Whether there is ink just to the left or above. A dot's row can jut out by two pixels."""
    above = (around[..., -2, ASIDE + step] for step in (-1, 0, 1, 2))
    return sum(above, around[..., -1, ASIDE - 1]) > 0
