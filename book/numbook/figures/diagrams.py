"""The attention graphs and the number line."""

from collections.abc import Mapping, Sequence

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from numbook.figures import style


def attention_graphs(allowed: np.ndarray) -> Figure:
    """One graph for each step of generation. `allowed[query, key]` says which edges exist."""
    length = len(allowed)
    figure, axes = plt.subplots(1, length, figsize=(style.WIDTH, 2.9))
    inputs = ["$s$", *(rf"$\tilde x_{i}$" for i in range(1, length))]
    for step, ax in enumerate(axes):
        for layer in (1, 2):
            for query, key in np.argwhere(allowed):
                active = query == step if layer == 2 else allowed[step, query]
                line = {"color": "0.15", "ls": "-"} if active else {"color": "0.7", "ls": "--"}
                arrow = {"arrowstyle": "-|>", "shrinkA": 11, "shrinkB": 11, **line}
                ax.annotate("", (key, layer - 1), (query, layer), arrowprops=arrow)
        for layer, colour in enumerate(["#2A9D8F", "#F4A6C0", "#F4A040"]):
            ax.scatter(range(length), [layer] * length, s=400, color=colour, zorder=3)
        for i in range(step + 1):
            ax.text(i, 0, inputs[i], ha="center", va="center", color="white", size=11)
        ax.text(step, 2, rf"$\tilde x_{step + 1}$", ha="center", va="center", size=11)
        ax.set(title=f"drawing pixel {step + 1}", xlim=(-0.5, length - 0.5), ylim=(-0.3, 2.3))
        ax.set(xticks=[], yticks=[])
        ax.spines[:].set_visible(False)
    axes[0].set_yticks(range(3), ["input", "hidden", "output"])
    axes[0].tick_params(length=0)
    return figure


def number_lines(panels: Mapping[str, tuple[Sequence[int], ArrayLike, ArrayLike]]) -> Figure:
    """Start vectors in the plane of two components, each with a stem to its numeral.

    A panel is (numerosities, points (n, 2), the two shares of variance).
    """
    size = (style.WIDTH, 3.3)
    figure, axes = plt.subplots(1, len(panels), figsize=size, squeeze=False)
    for ax, (title, (numerosities, points, shares)) in zip(axes[0], panels.items(), strict=True):
        (x, y), variance = np.asarray(points).T, np.asarray(shares)
        unit = max(np.ptp(x), np.ptp(y)) / 10
        floor = y.min() - unit
        arrow = {"arrowstyle": "-|>", "color": "0.3"}
        ax.annotate("", (x.max() + unit, floor), (x.min() - unit, floor), arrowprops=arrow)
        lane, last = 0, -np.inf
        for i in np.argsort(x):
            n, colour = numerosities[i], style.numerosity_colour(numerosities[i])
            lane, last = (lane + 1) % 3 if x[i] - last < 0.5 * unit else 0, x[i]  # no overprinting
            ax.plot([x[i], x[i]], [floor, y[i]], ":", color=colour, linewidth=1)
            ax.plot(x[i], y[i], style.numerosity_marker(n), color=colour, markersize=7)
            below = floor - (0.25 + 0.65 * lane) * unit
            ax.text(x[i], below, n, ha="center", va="top", color=colour, weight="bold")
        ax.set(xlim=(x.min() - unit, x.max() + unit), ylim=(floor - 2.3 * unit, y.max() + unit))
        ax.set(title=title, aspect="equal", anchor="N")
        ax.set_xlabel(f"PC1 ({variance[0]:.0%} of the variance)")
        ax.set_ylabel(f"PC2 ({variance[1]:.0%})")
    return figure
