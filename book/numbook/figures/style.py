"""The look that the book's figures share."""

from typing import Any

from cycler import cycler

from numlib.plots import style as base

WIDTH = 8.0  # inches
COLOURS = base.COLOURS  # ten, which read well without colour vision; any ten can stand here
MARKERS = base.MARKERS.replace("D", ">")  # diamonds are for published values
OURS = COLOURS[0]
PUBLISHED = "#222222"
DIAMOND: dict[str, Any] = {"color": PUBLISHED, "marker": "D", "mfc": "white"}  # published values
GUIDE = "#999999"
# Any of Matplotlib's settings. They go on top of those that `numlib.lab.begin` applies.
SETTINGS: dict[Any, Any] = {
    "figure.figsize": (WIDTH, 3.2),
    "axes.prop_cycle": cycler(color=COLOURS),
}


def numerosity_colour(n: int) -> str:
    return COLOURS[(n - 1) % len(COLOURS)]


def numerosity_marker(n: int) -> str:
    return MARKERS[(n - 1) % len(MARKERS)]
