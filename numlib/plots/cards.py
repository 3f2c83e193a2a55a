"""Many scorecards as one picture."""

from textwrap import fill
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from numlib.plots import style

PANELS: dict[str, tuple[str, list[float], list[float]]] = {  # each row's title, ends and ticks
    "small numbers": ("exact on\n1 to 4", [0, 1], [0, 1]),
    "weber": ("Weber\nfraction", [0, 0.5], [0, 0.4]),
    "size": ("sway of\nsize", [-0.3, 1.1], [0, 1]),
    "spacing": ("sway of\nspacing", [-0.3, 1.1], [0, 1]),
    "exponent": ("exponent of\nestimates", [0.4, 1.1], [0.5, 1]),
    "spread": ("spread of\nestimates", [0, 0.5], [0, 0.4]),
    "connected": ("fall when\njoined", [-0.6, 0.8], [0, 0.5]),
    "redrawn": ("moved by\nredrawing", [0, 4], [1, 4]),
}
GROUPS = {  # by the observer that each begins with
    "bounded network": "built to pass",
    "strips-128, by Bayes' rule": "other networks",
    "perfect counter": "simple checks",
}
LOOKS: dict[bool, dict[str, Any]] = {
    True: {"color": style.COLOURS[0], "marker": "o", "label": "like people"},
    False: {"color": style.COLOURS[3], "marker": "x", "label": "unlike people"},
}
NONE = {"marker": "s", "mfc": "white", "label": "no score"}


def _runs(ax: Axes, runs: pd.DataFrame, line: int, least: float, most: float) -> None:
    ax.axhline(line, color="0.9", lw=0.5, zorder=0)
    if runs.empty:
        ax.text((least + most) / 2, line, "n/a", ha="center", va="center", size=7, color="0.4")
    for i, run in enumerate(runs.itertuples()):
        x, y = np.nan_to_num(run.value, nan=most), line + 0.24 * (i - len(runs) / 2 + 0.5)
        look = LOOKS[bool(run.like_people)]
        if np.isnan(run.value):
            look = look | NONE
        elif not least <= x <= most:
            look = look | {"marker": ">" if x > most else "<"}
        if np.isfinite(run.high):
            ax.plot(np.clip([run.low, run.high], least, most), [y, y], lw=0.7, c=look["color"])
        ax.plot(np.clip(x, least, most), y, ms=4, **look)


def cards(
    shipped: pd.DataFrame, people: pd.DataFrame, own: tuple[str, pd.DataFrame] | None = None
) -> Figure:
    """A line for each observer, a point for each of its runs, and people as a grey band."""
    lines = list(shipped.groupby("observer", sort=False))
    rules = {y + bool(own) - 0.5: GROUPS[k] for y, (k, _) in enumerate(lines) if k in GROUPS}
    if own:
        lines.insert(0, (own[0], own[1].rename_axis("row").reset_index().assign(run="")))
    with plt.rc_context(style.SETTINGS | {"text.parse_math": False}):
        figure, axes = plt.subplots(1, 8, sharey=True, figsize=(9, 1.2 + 0.29 * len(lines)))
        for ax, (row, (title, ends, ticks)) in zip(axes, PANELS.items(), strict=True):
            band = ax.axvspan(*people.loc[row, ["low", "high"]], color="0.85", label="people")
            for y, (_, table) in enumerate(lines):
                _runs(ax, table[table["row"] == row].dropna(subset="like_people"), y, *ends)
            pad = 0.12 * np.ptp(ends)
            ax.set(xlim=(ends[0] - pad, ends[1] + pad), xticks=ticks, ylim=(len(lines) - 0.5, -0.5))
            ax.set_title(title, size=8.5)
            ax.xaxis.set_major_formatter("{x:g}")
            ax.tick_params(left=False)
            ax.hlines([*rules], *ax.get_xlim(), color="0.3", lw=0.8)
        for top, group in rules.items():
            axes[-1].text(4.7, top + 0.2, group, rotation=-90, va="top", style="italic")
        names = [f"{fill(name, 28, max_lines=2)}  {_score(table)}" for name, table in lines]
        axes[0].set_yticks(range(len(lines)), names)
        axes[0].get_yticklabels()[0].set_weight("bold" if own else "normal")
        off = {"marker": ">", "label": "off the scale"}
        keys = [*LOOKS.values(), LOOKS[False] | off, LOOKS[False] | NONE]
        handles = [band, *(plt.Line2D([], [], ls="", **key) for key in keys)]
        figure.legend(handles=handles, loc="outside lower center", ncols=5)
    return figure


def _score(table: pd.DataFrame) -> str:
    """The rows passed, of those that apply, as in "(6–7 of 8)" for several runs."""
    runs = table.groupby("run")["like_people"].agg(["sum", "count"])
    passed = "–".join(map(str, sorted({runs["sum"].min(), runs["sum"].max()})))
    return f"({passed} of {runs['count'].max()})"
