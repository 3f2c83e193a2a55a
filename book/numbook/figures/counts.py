"""What was asked for against what was drawn. Tables are those of `experiments.ask`."""

import math
from collections.abc import Mapping
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from numbook.figures import style
from numlib import stats


def frequencies(table: pd.DataFrame, top: int) -> pd.DataFrame:
    """Relative frequencies, with a row for each `asked` and a column for 0 to `top` or more."""
    shares = pd.crosstab(table["asked"], table["generated"].clip(upper=top), normalize="index")
    return shares.reindex(columns=range(top + 1), fill_value=0.0)


def intervals(
    ax: Axes, estimates: Mapping[Any, stats.Estimate], shift: float = 0, **look: Any
) -> None:
    """Estimates with their intervals, placed by their keys."""
    value, low, high, _ = np.array(list(estimates.values())).T
    reach = np.clip([value - low, high - value], 0, None)
    look = {"marker": "o", "elinewidth": 1, **look}
    ax.errorbar(np.array(list(estimates)) + shift, value, reach, **look)


def published_points(ax: Axes, estimates: Mapping[Any, stats.Estimate], **look: Any) -> None:
    """The mark that published values have throughout the book: a hollow black diamond."""
    look = {"label": "published", "linestyle": "none", "zorder": 5, **look}
    intervals(ax, estimates, **style.DIAMOND, **look)


def exact_by_number(table: pd.DataFrame, by: str = "generated") -> dict[Any, stats.Estimate]:
    return {n: stats.share(rows[by] == rows["asked"]) for n, rows in table.groupby("asked")}


def curves(ax: Axes, table: pd.DataFrame, top: int, faint: bool = False) -> None:
    """The paper's first histogram: a dashed line of relative frequencies for each numerosity."""
    for n, shares in frequencies(table, top).iterrows():
        look: Any = {"color": style.numerosity_colour(n), "marker": style.numerosity_marker(n)}
        ax.plot(shares, linestyle="--", linewidth=1, alpha=0.3 if faint else 1, **look)
        if not faint:
            estimate = stats.share(table["generated"][table["asked"] == n] == n)
            intervals(ax, {n: estimate}, **look)
            if n % _step(top) == 0:
                ax.text(n, 1.06, n, ha="center", color=look["color"], weight="bold")
    ax.set(xlabel="number drawn", ylabel="share of drawings", ylim=(-0.03, 1.15))
    count_ticks(ax.xaxis, top)


def _step(top: int) -> int:
    """How far apart the labelled numbers are."""
    return 1 if top <= 14 else 5 * math.ceil(top / 40)


def count_ticks(axis: Any, top: int) -> None:
    below = range(0, top - _step(top) + 1, _step(top))
    axis.set_ticks([*below, top], [*map(str, below), f"{top}+"])


def heat_map(ax: Axes, table: pd.DataFrame, top: int) -> None:
    """The paper's second histogram, as drawn in studies of people."""
    shares = frequencies(table, top)
    asked = range(shares.index.min(), shares.index.max() + 1)
    mesh = ax.pcolormesh(asked, range(top + 1), shares.reindex(asked).T, vmin=0, vmax=1)
    ax.plot(asked, asked, color="white", linestyle="--", linewidth=1)
    ticks = shares.index[:: 1 if len(asked) <= 14 else -(-len(shares) // 7)]
    ax.set(xlabel="number asked for", ylabel="number drawn", xticks=ticks)
    count_ticks(ax.yaxis, top)
    ax.figure.colorbar(mesh, label="share of drawings")


def histograms(
    tables: Mapping[str, pd.DataFrame], published: Mapping[str, pd.DataFrame] | None = None
) -> Figure:
    """Both histograms for each table, with the published share exact where there is one."""
    size = (style.WIDTH, 3.0 * len(tables))
    figure, axes = plt.subplots(len(tables), 2, figsize=size, squeeze=False, width_ratios=[3, 2])
    for (left, right), (title, table) in zip(axes, tables.items(), strict=True):
        top = int(table["asked"].max()) + 2
        curves(left, table, top)
        heat_map(right, table, top)
        left.set_title(title, loc="left")
        if published and title in published:
            published_points(left, exact_by_number(published[title]), shift=0.18)
            left.legend(loc="lower right", bbox_to_anchor=(1, 1), borderaxespad=0)
    return figure


def _over_seeds(seeds: list[pd.DataFrame], by: str) -> dict[Any, stats.Estimate]:
    if len(seeds) == 1:
        return exact_by_number(seeds[0], by)
    shares = pd.DataFrame([exact_by_number(table, by) for table in seeds]).map(lambda e: e.value)
    return {n: stats.Estimate(s.mean(), s.min(), s.max(), len(s)) for n, s in shares.items()}


def accuracy(
    tables: Mapping[str, pd.DataFrame | list[pd.DataFrame]], published: pd.DataFrame | None = None
) -> Figure:
    """The share of exact samples against number, by the paper's counter and by objects.

    One table has 95% intervals. A list of several, one for each seed, has their mean and range.
    """
    figure, axes = plt.subplots(1, 2, sharey=True, figsize=(style.WIDTH, 3.3))
    titles = {"generated": "by the paper's counter", "objects": "by counting objects"}
    gap = min(0.09, 0.5 / len(tables))
    numbers: set[int] = set()
    for ax, (by, title) in zip(axes, titles.items(), strict=True):
        for i, (label, table) in enumerate(tables.items()):
            shift, marker = gap * (i - len(tables) / 2), style.numerosity_marker(i + 1)
            shares = _over_seeds(table if isinstance(table, list) else [table], by)
            intervals(ax, shares, shift, label=label, marker=marker)
            numbers |= shares.keys()
        ax.set(title=title, xlabel="number asked for", ylim=(0, 1.03), xticks=sorted(numbers))
    if published is not None:
        published_points(axes[0], exact_by_number(published), shift=gap * len(tables) / 2)
    axes[0].set_ylabel("share exact")
    axes[0].legend(loc="lower left", ncols=1 + (len(tables) > 3))
    return figure
