"""Learning curves, beside the one that Boccato et al. recorded."""

from matplotlib.axes import Axes

from numbook import published
from numbook.figures import style


def published_losses(ax: Axes, label: str) -> None:
    images, losses = zip(*published.CURVE.items(), strict=True)
    ax.plot(images, losses, ":", ms=3, zorder=3, label=label, **style.DIAMOND)


def loss_axes(ax: Axes, xlabel: str) -> None:
    """Logarithmic axes with plain numbers, and a line at the published final loss."""
    ax.axhline(published.LOSS, color=style.GUIDE, linewidth=1, zorder=0)
    ax.set(xscale="log", yscale="log", xlabel=xlabel, ylabel="loss (nats per pixel)")
    ax.set_yticks([y for y in (0.07, 0.1, 0.15, 0.2, 0.3, 0.5, 1) if y < ax.get_ylim()[1]])
    ax.xaxis.set_major_formatter("{x:,.0f}")
    ax.yaxis.set(major_formatter="{x:g}", minor_formatter="")
