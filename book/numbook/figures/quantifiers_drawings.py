"""Drawings for the quantifier chapters: a scene, and one learning event."""

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Arc, Circle, Ellipse, FancyBboxPatch, Patch, Polygon, Rectangle
from matplotlib.transforms import Affine2D

from numbook.figures import style

INK, PAPER, FUR, EAR, SLATE = "#2b2b2b", "#f4f1ea", "#d9a566", "#7a4b22", "#9aa5b1"


def dogs_and_cats() -> Figure:
    """The paper's Figure 1, with a scene of our own."""
    figure, axes = _canvas(12, 3.5)
    _card(axes, 0.2, 0.9, 11.6, 2.4)
    for place, draw in enumerate((_dog, _cat, _dog, _dog, _cat)):
        draw(axes, 1.6 + 2.2 * place, 2.05, 0.75)
    axes.text(5.85, 0.35, "How many are dogs?", ha="right", va="center", size="large")
    axes.text(6.15, 0.35, "Three. Most.", va="center", size="large", style="italic")
    return figure


def learning_event(word: np.ndarray) -> Figure:
    """The paper's Figure 4: two functions take the word vector for "dog" to one scene."""
    figure, axes = _canvas(12, 4.7)
    reach = np.abs(word).max()
    axes.imshow(word[:, None], "RdBu", vmin=-reach, vmax=reach, extent=(0.6, 1.1, 0.7, 4.0))
    axes.add_patch(Rectangle((0.6, 0.7), 0.5, 3.3, fill=False, edgecolor=INK, linewidth=0.6))
    axes.set(xlim=(0, 12), ylim=(0, 4.7))
    axes.text(0.85, 4.3, "dog", ha="center", size="large", style="italic")
    goals = (
        ("few", "match the mix\n(highest cosine)", 3.3),
        ("two", "match the amount\n(dot product of 1)", 1.4),
    )
    for (name, goal, y), colour in zip(goals, style.COLOURS, strict=False):
        _card(axes, 3.0, y - 0.45, 1.8, 0.9, edge=colour)
        axes.text(3.9, y, name, ha="center", va="center", size="x-large", style="italic")
        arrow = {"arrowstyle": "-|>", "color": INK, "linewidth": 1.2}
        axes.annotate("", (2.9, y), (1.2, (y + 2.35) / 2), arrowprops=arrow)
        axes.annotate("", (7.9, y), (4.9, y), arrowprops=arrow)
        axes.text(6.35, y + 0.12, goal, ha="center", va="bottom")
    _card(axes, 8.05, 0.7, 3.75, 3.3)
    cells = {(0, 0): _dog, (0, 2): _apple, (1, 1): _mug, (2, 0): _ball, (2, 2): _dog}
    for (row, column), draw in cells.items():
        draw(axes, 8.8 + 1.12 * column, 3.35 - 1.0 * row, 0.4)
    axes.text(9.92, 4.3, "2 dogs among 5 objects", ha="center", size="large")
    for x, label in ((0.85, "as numbers"), (3.9, "one network for each word"), (9.92, "scene")):
        axes.text(x, 0.2, label, ha="center", color="0.35")
    return figure


def _canvas(width: float, height: float) -> tuple[Figure, Axes]:
    figure, axes = plt.subplots(figsize=(style.WIDTH, style.WIDTH * height / width))
    axes.set(xlim=(0, width), ylim=(0, height), aspect="equal")
    axes.set_axis_off()
    return figure, axes


def _card(axes: Axes, x: float, y: float, width: float, height: float, edge: str = "none") -> None:
    corners = "round,pad=0,rounding_size=0.18"
    axes.add_patch(FancyBboxPatch((x, y), width, height, corners, fc=PAPER, ec=edge, lw=2))


def _place(axes: Axes, x: float, y: float, size: float, shapes: list[Patch]) -> None:
    """Draw shapes that were laid out around the origin, with a radius of about 1."""
    for shape in shapes:
        shape.set_transform(Affine2D().scale(size).translate(x, y) + axes.transData)
        axes.add_patch(shape)


def _dog(axes: Axes, x: float, y: float, size: float) -> None:
    shapes: list[Patch] = [Ellipse((0, 0), 1.7, 1.9, fc=FUR)]
    for side in (-1, 1):
        shapes.append(Ellipse((0.88 * side, 0.1), 0.55, 1.4, angle=16 * side, fc=EAR))
        shapes.append(Circle((0.33 * side, 0.25), 0.1, fc=INK))
    shapes.append(Ellipse((0, -0.8), 0.3, 0.5, fc="#d9707a"))
    shapes.append(Ellipse((0, -0.38), 0.95, 0.72, fc="#f7e3c4"))
    shapes.append(Ellipse((0, -0.22), 0.38, 0.26, fc=INK))
    _place(axes, x, y, size, shapes)


def _cat(axes: Axes, x: float, y: float, size: float) -> None:
    shapes: list[Patch] = [Ellipse((0, -0.1), 1.9, 1.6, fc=SLATE)]
    for side in (-1, 1):
        ear = [(0.88 * side, 0.15), (0.85 * side, 1.1), (0.15 * side, 0.62)]
        shapes.append(Polygon(ear, fc=SLATE))
        shapes.append(Ellipse((0.38 * side, 0.05), 0.36, 0.3, fc="#f1e9a6"))
        shapes.append(Ellipse((0.38 * side, 0.05), 0.1, 0.28, fc=INK))
        for lift in (-0.2, -0.42, -0.64):
            whisker = [(0.35 * side, -0.4), (1.2 * side, lift)]
            shapes.append(Polygon(whisker, closed=False, fill=False, ec=INK, lw=0.7))
    shapes.append(Polygon([(-0.13, -0.25), (0.13, -0.25), (0, -0.42)], fc="#d9707a"))
    _place(axes, x, y, size, shapes)


def _apple(axes: Axes, x: float, y: float, size: float) -> None:
    shapes: list[Patch] = [Rectangle((-0.05, 0.4), 0.1, 0.6, fc=EAR)]
    shapes += [Ellipse((0.3 * side, -0.15), 1.2, 1.6, fc="#c8452f") for side in (-1, 1)]
    shapes.append(Ellipse((0.35, 0.88), 0.6, 0.26, angle=25, fc="#4f8f4a"))
    _place(axes, x, y, size, shapes)


def _mug(axes: Axes, x: float, y: float, size: float) -> None:
    shapes: list[Patch] = [Circle((0.55, 0), 0.55, fc="#3f77a8"), Circle((0.55, 0), 0.33, fc=PAPER)]
    shapes.append(Rectangle((-0.85, -0.8), 1.35, 1.6, fc="#3f77a8"))
    _place(axes, x, y, size, shapes)


def _ball(axes: Axes, x: float, y: float, size: float) -> None:
    shapes: list[Patch] = [Circle((0, 0), 0.85, fc="#b9cc3d")]
    for side, facing in ((-1, 0), (1, 180)):
        seam = Arc((1.05 * side, 0), 1.5, 1.5, angle=facing, theta1=-53, theta2=53)
        seam.set(edgecolor="white", linewidth=1.5)
        shapes.append(seam)
    _place(axes, x, y, size, shapes)
