"""Where one head looks."""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from numlib import count_blobs, generate, record
from numlib.stimuli.raster import SIDE


def by_row(model: Any, head: tuple[int, int], image: np.ndarray, asked: int) -> np.ndarray:
    """Its mean attention from the black pixels of each row: (row that looks, 32, 32)."""
    weights = record(model, image[None], asked).attention[head[0]][0, head[1]].cpu().numpy()
    on_pixels = np.pad(weights[:, 1:], ((0, 0), (0, 1))).reshape((SIDE,) * 4)
    black = (image == 0) / (image == 0).sum(axis=1, keepdims=True).clip(1)
    return np.einsum("rc,rcij->rij", black, on_pixels)


def draw(ax: Axes, attention: np.ndarray, image: np.ndarray) -> float:
    """Show attention over the outlines of the dots, and return its share on ink."""
    on_ink = float(attention[image > 0].sum())
    ax.imshow(attention**0.5, cmap="magma", vmin=0)
    if image.any():
        ax.contour(image > 0, [0.5], colors="white", linewidths=0.5)
    ax.set(xticks=[], yticks=[], xlabel=f"{on_ink:.0%} on ink")
    return on_ink


def watch(model: Any, head: tuple[int, int], row: int, seed: int) -> Figure:
    """One drawing of the model's largest number as far as `row`, and the head's tally."""
    (image,) = generate(model, asked := model.numerosities[-1], 1, seed)
    attention, drawn = by_row(model, head, image, asked), image * (np.arange(SIDE) <= row)[:, None]
    figure, (first, second, third) = plt.subplots(1, 3, sharey=True, figsize=(8, 3))
    first.imshow(drawn, cmap="gray")
    first.set(xticks=[], title=f"{count_blobs(image[None])[0]} when finished")
    draw(second, attention[row], drawn)
    second.set_title("where the head looks")
    third.barh(range(row + 1), attention[: row + 1, image > 0].sum(axis=1))
    third.set(title="its tally, row by row", xlabel="share of attention on ink")
    return figure
