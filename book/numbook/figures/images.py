"""Stimuli and samples, drawn pixel for pixel."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure

from numbook.figures import style
from numlib import count_blobs
from numlib.stimuli.raster import LEVELS, SIDE
from numlib.tasks.samples import Trials

GAP = 2  # between images of the paper's size
PITCH = SIDE + GAP
MISS = style.COLOURS[1]
UNDER = {"facecolor": "black", "pad": 0, "linewidth": 0}  # keeps a count legible on a dot


def _measures(rows: Iterable[np.ndarray]) -> tuple[int, int]:
    """The side of the largest images, and the distance from one to the next."""
    side = max(np.shape(row)[-1] for row in rows)
    return side, side * PITCH // SIDE


def mosaic(rows: Sequence[np.ndarray]) -> np.ndarray:
    """Rows of images as one array of levels, with NaN in the gaps. Smaller images are enlarged."""
    side, pitch = _measures(rows)
    sheet = np.full((len(rows), pitch, max(map(len, rows)), pitch), np.nan)
    for i, row in enumerate(rows):
        enlarged = np.kron(row, np.ones((side // np.shape(row)[-1],) * 2))
        sheet[i, :side, : len(row), :side] = np.swapaxes(enlarged, 0, 1)
    return sheet.reshape(len(rows) * pitch, -1)[: side - pitch, : side - pitch]


def draw(ax: Axes, rows: Mapping[Any, np.ndarray], columns: Sequence[Any] = ()) -> None:
    """Labelled rows of images on axes of your own."""
    ax.imshow(mosaic(list(rows.values())), cmap="gray", vmin=0, vmax=LEVELS - 1)
    side, pitch = _measures(rows.values())
    ax.set_yticks(np.arange(len(rows)) * pitch + side / 2, [str(label) for label in rows])
    ax.set_xticks(np.arange(len(columns)) * pitch + side / 2, [str(label) for label in columns])
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)


def strips(rows: Mapping[Any, np.ndarray], columns: Sequence[Any] = (), xlabel: str = "") -> Figure:
    """One labelled row for each stack of images."""
    largest = 0.9 if _measures(rows.values())[0] == SIDE else 1.4  # inches
    side = min(largest, (style.WIDTH - 1.1) / max(map(len, rows.values())))
    height = side * len(rows) + 0.15 + 0.2 * bool(len(columns)) + 0.2 * bool(xlabel)
    figure, ax = plt.subplots(figsize=(style.WIDTH, height))
    draw(ax, rows, columns)
    ax.set_xlabel(xlabel)
    return figure


def tries(trials: Trials, most: int, conditions: int | None = None) -> dict[str, np.ndarray]:
    """Rows for `strips`: each condition's first sample, then each one's second, and so on."""
    firsts = np.stack(list(trials.images.values()), axis=1)[:most, :conditions]
    return {f"try {i + 1}": row for i, row in enumerate(firsts)}


def counted(drawn: np.ndarray, label: object = "") -> Figure:
    """One row of drawings, each above its number of objects."""
    return strips({label: drawn}, list(count_blobs(drawn)), "objects")


def samples(
    panels: Mapping[str, Trials], shown: int = 8, ylabel: str = "asked", wanted: int | None = None
) -> Figure:
    """The first samples of each condition. A count that misses is written in the corner.

    The number wanted is the row's label, unless `wanted` says otherwise.
    """
    side = min(0.8, (style.WIDTH / len(panels) - 0.6) / shown)
    height = side * max(len(trials.images) for trials in panels.values()) + 0.4
    figure, axes = plt.subplots(1, len(panels), figsize=(style.WIDTH, height), squeeze=False)
    for ax, (title, trials) in zip(axes[0], panels.items(), strict=True):
        draw(ax, {label: images[:shown] for label, images in trials.images.items()})
        ax.set(title=title, ylabel=ylabel)
        _, pitch = _measures(trials.images.values())
        for i, label in enumerate(trials.images):
            counts = trials.table.loc[trials.table["asked"] == label, "generated"][:shown]
            for j, count in enumerate(counts):
                if count != (label if wanted is None else wanted):
                    corner = (j * pitch, i * pitch + 0.5)
                    ax.text(*corner, count, color=MISS, va="top", size=8, weight="bold", bbox=UNDER)
    return figure


def attention(image: np.ndarray, weights: np.ndarray, pixel: int) -> Figure:
    """Where each head looks, for weights (layers, heads, pixel + 1) from the pixel to be drawn."""
    layers, heads, _ = weights.shape
    size = (style.WIDTH, (min(style.WIDTH / layers, 1.6) + 0.17) * heads + 0.3)
    figure, axes = plt.subplots(heads, layers, figsize=size, squeeze=False)
    past = np.where(np.arange(SIDE**2) < pixel, image.ravel(), np.nan).reshape(SIDE, SIDE)
    for (head, layer), ax in np.ndenumerate(axes):
        on_start, on_pixels = weights[layer, head, 0], weights[layer, head, 1:]
        heat = np.zeros(SIDE**2)
        heat[:pixel] = np.sqrt(on_pixels / weights[layer, head].max())
        colour = np.broadcast_to(to_rgb(MISS), (SIDE, SIDE, 3))
        ax.set_facecolor("0.85")
        ax.imshow(past, cmap="gray", vmin=0, vmax=2.5 * LEVELS)
        ax.imshow(np.dstack([colour, heat.reshape(SIDE, SIDE)]))
        ax.plot(pixel % SIDE, pixel // SIDE, "+", color=style.COLOURS[5], markersize=7)
        ax.set(xticks=[], yticks=[])
        ax.set_xlabel(f"request {on_start:.0%}" if on_start >= 0.005 else "", size=8, labelpad=2)
        ax.spines[:].set_visible(False)
        if head == 0:
            ax.set_title(f"layer {layer}", size=9)
        if layer == 0:
            ax.set_ylabel(f"head {head}")
    return figure
