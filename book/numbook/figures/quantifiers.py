"""The charts of the quantifier chapters. Error bars are 95% intervals over seeds, or concepts."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter
from numpy.typing import ArrayLike

from numbook import published
from numbook.figures import style
from numbook.retrievals import MATCHED_CUE, chance_in, per_seed, tuning
from numbook.speakers import CUES, QUANTIFIERS, predict
from numlib.quantifiers.designs import PAPER, Designs
from numlib.quantifiers.experiments import MATCHED_MODEL, Retrieval
from numlib.quantifiers.mappings import MODELS
from numlib.stats import Estimate, mean, mean_share

CUE_NAMES = {"cosine": "cosine", "dot": "dot product", "proportion": "true proportion"}
_CUE_AXES = {"cosine": "unlikeness (cosine distance)", "dot": "amount (dot product)"}
_TITLES = {"quantifiers": "quantifiers, like “most”", "cardinals": "cardinals, like “three”"}
# A measure and its network share a colour and a marker in every chart.
_LOOKS = {"cosine": 0, "nn-cos": 0, "dot product": 1, "nn-dot": 1, "lin": 2}
_PUBLISHED: dict[str, Any] = dict(style.DIAMOND, ms=4, ls="none", zorder=3, label="published")
_CHANCE: dict[str, Any] = {"color": "0.45", "linestyle": ":", "linewidth": 1.2, "label": "chance"}


def box_plots(similarities: Mapping[str, pd.DataFrame], cues: Mapping[str, str]) -> Figure:
    """Figures 2 and 3: each kind of word against the cue that `cues` gives it, in Train."""
    figure, panels = _panels(2, 3.2)
    for axes, (kind, cue) in zip(panels, cues.items(), strict=True):
        train = similarities[kind].query("split == 'Train'")
        values = 1 - train["cosine"] if cue == "cosine" else train["dot"]
        groups = dict(list(values.groupby(train["expression"], sort=False)))
        axes.boxplot(
            list(groups.values()),
            tick_labels=list(map(str, groups)),
            widths=0.55,
            patch_artist=True,
            boxprops={"facecolor": (style.OURS, 0.55)},
            medianprops={"color": "black"},
            flierprops={"marker": ".", "markersize": 2, "markeredgecolor": "0.5"},
        )
        if cue == MATCHED_CUE[kind] and published.applies(kind, similarities[kind]):
            look: dict[str, Any] = _PUBLISHED | {"label": "published median"}
            axes.plot(np.arange(1, 5) + 0.4, published.MEDIANS[kind], **look)
        axes.set(xlabel=kind, ylabel=_CUE_AXES[cue])
        axes.set_xlim(0.5, len(groups) + 0.6)
        if len(" ".join(map(str, groups))) > 30:
            plt.setp(axes.get_xticklabels(), rotation=35, ha="right", rotation_mode="anchor")
    return _legend(figure)


def mean_average_precision(retrieval: Retrieval, designs: Designs = PAPER) -> Figure:
    """mAP by expression and model, beside Table 2."""
    figure, panels = _panels(2, 1.6 + 0.5 * designs["quantifiers"]["expression"].nunique())
    for axes, kind in zip(panels, MATCHED_MODEL, strict=True):
        words = list(designs[kind]["expression"].unique())
        series = {
            model: [per_seed(retrieval.scores, "mAP", model=model, expression=w) for w in words]
            + [per_seed(retrieval.scores, "mAP", model=model, kind=kind)]
            for model in MODELS
        }
        offsets = _dots(axes, [*words, "mean"], series)
        for model, offset in zip(MODELS, offsets, strict=True):
            if published.applies(kind, designs[kind]):
                paper = [*published.TABLE_2[model]["mAP"][kind], published.mean_map(kind, model)]
                own: dict[str, Any] = _PUBLISHED | {"ms": 7, "zorder": 1, "label": None}
                axes.plot(paper, np.arange(5) + offset, mec=style.COLOURS[_LOOKS[model]], **own)
                axes.plot([], [], **_PUBLISHED)
        axes.axvline(chance_in(designs[kind])["mAP"], **_CHANCE)
        axes.set(title=_TITLES[kind], xlabel="score for ranking the scenes (mAP)", xlim=(0, 1.03))
    return _legend(figure)


def controls(conditions: Mapping[str, Retrieval], designs: Designs = PAPER) -> Figure:
    """Mean mAP of lin and of the matched network, a row for each condition."""
    figure, panels = _panels(2, 1.3 + 0.45 * len(conditions), sharey=True)
    for axes, (kind, network) in zip(panels, MATCHED_MODEL.items(), strict=True):
        series = {
            model: [per_seed(r.scores, "mAP", kind=kind, model=model) for r in conditions.values()]
            for model in ("lin", network)
        }
        _dots(axes, list(conditions), series)
        axes.axvline(chance := chance_in(designs[kind])["mAP"], **_CHANCE)
        axes.set(
            title=_TITLES[kind],
            xlabel="score for ranking the scenes (mAP)",
            xlim=(0.6 * chance, 1.03),
        )
    return _legend(figure)


def number_tuning(retrieval: Retrieval) -> Figure:
    """What each cardinal retrieves, and how the spread of that grows with the number."""
    figure, (left, right) = _panels(2, 3.3, width_ratios=(1.7, 1))
    counts = retrieval.confusion()
    numbers = np.arange(1, counts.shape[1] + 1)
    for n, row in enumerate(counts.to_numpy(), 1):
        shares = row / row.sum()
        left.plot(
            numbers, shares, marker=style.numerosity_marker(n), color=style.numerosity_colour(n)
        )
        left.text(n, shares.max() + 0.03, str(n), ha="center")
    left.set(xlabel="targets in the retrieved scene", ylabel="share retrieved", xticks=numbers)
    left.set_ylim(-0.02, left.get_ylim()[1] + 0.06)
    spreads = pd.concat(map(tuning, retrieval.confusions()))["sd"].groupby(level=0)
    asked = np.arange(1, len(counts) + 1)
    right.errorbar(asked, *_interval([sd for _, sd in spreads], mean), marker="o", label="nn-dot")
    at_two = spreads.mean().loc[2]
    for power, name, dashes in ((1, "Weber's law", "--"), (0.5, "independent slips", ":")):
        right.plot(asked, at_two * (asked / 2) ** power, dashes, color="0.45", label=name)
    right.set(xlabel="number asked for", ylabel="SD of the number retrieved", xticks=asked)
    right.set_ylim(bottom=0)
    right.legend(loc="upper left")
    return figure


def speaker_curves(curves: pd.DataFrame, scenes: pd.DataFrame) -> Figure:
    """Each model's mean prediction at each true proportion, a panel for each quantifier."""
    figure, panels = plt.subplots(3, 3, figsize=(style.WIDTH, 5.4), sharex=True, sharey=True)
    for place, cue in enumerate(CUES):
        shares = predict(curves, cue, scenes[cue].to_numpy())
        shares = shares.groupby(scenes["proportion"].to_numpy()).mean()
        for axes, word in zip(panels.flat, QUANTIFIERS, strict=True):
            if cue == "proportion":
                label = "speakers (a smooth fit)"
                axes.fill_between(shares.index, shares[word], color="0.82", label=label, zorder=0)
            else:
                dashes = "-" if cue == "cosine" else "--"
                axes.plot(
                    shares[word],
                    dashes,
                    color=style.COLOURS[place],
                    label=f"from the {CUE_NAMES[cue]}",
                )
            axes.set_title(word, style="italic")
    panels[0, 0].xaxis.set_major_formatter(PercentFormatter(1))
    panels[0, 0].yaxis.set_major_formatter(PercentFormatter(1))
    panels[2, 1].set_xlabel("targets among the objects")
    panels[1, 0].set_ylabel("speakers who choose the word")
    return _legend(figure)


def patchwork_accuracies(accuracy: pd.DataFrame, rows: Mapping[tuple[str, str], str]) -> Figure:
    """Each measure's accuracy, for the encoders and scenes that `rows` names."""
    figure, panels = _panels(2, 4.4, sharey=True)
    for axes, kind in zip(panels, MATCHED_CUE, strict=True):
        series = {
            CUE_NAMES[cue]: [accuracy.T[kind, *row, cue, "target"] for row in rows]
            for cue in ("cosine", "dot")
        }
        _dots(axes, list(rows.values()), series)
        axes.axvline(0.25, **_CHANCE)
        axes.set(title=_TITLES[kind], xlabel="scenes named rightly", xlim=(0, 1.03))
        axes.xaxis.set_major_formatter(PercentFormatter(1))
    return _legend(figure)


def _panels(count: int, height: float, **options: Any) -> tuple[Figure, list[Axes]]:
    figure, panels = plt.subplots(1, count, figsize=(style.WIDTH, height), squeeze=False, **options)
    return figure, list(panels[0])


def _interval(
    by_seed: Sequence[pd.Series], average: Callable[[ArrayLike], Estimate] = mean_share
) -> tuple[np.ndarray, np.ndarray]:
    centres, lows, highs, _ = np.array([average(values) for values in by_seed]).T
    return centres, np.abs([centres - lows, highs - centres])


def _dots(axes: Axes, rows: Sequence[str], series: Mapping[str, Sequence[pd.Series]]) -> np.ndarray:
    """A dot plot of values by seed. Returns each series' offset from its row."""
    offsets = 0.26 * (np.arange(len(series)) - (len(series) - 1) / 2)
    for place, (name, by_seed) in enumerate(series.items()):
        centres, reaches = _interval(by_seed)
        heights = np.arange(len(centres)) + offsets[place]
        look: dict[str, Any] = {"marker": "os^"[_LOOKS[name]], "color": style.COLOURS[_LOOKS[name]]}
        axes.errorbar(centres, heights, xerr=reaches, label=name, ms=5.5, ls="none", **look)
    for row in range(0, len(rows), 2):
        axes.axhspan(row - 0.5, row + 0.5, color="0.95", linewidth=0, zorder=0)
    axes.set_yticks(range(len(rows)), rows)
    axes.set_ylim(len(rows) - 0.5, -0.5)
    return offsets


def _legend(figure: Figure) -> Figure:
    """One legend above the panels, with each label once and our own results first."""
    entries: dict[str, Any] = {}
    for axes in figure.axes:
        handles, labels = axes.get_legend_handles_labels()
        entries.update(zip(labels, handles, strict=True))
    labels = sorted(entries, key=lambda label: label in ("published", "chance"))
    if labels:
        handles = [entries[label] for label in labels]
        figure.legend(
            handles, labels, loc="outside upper center", ncols=len(labels), columnspacing=1.2
        )
    return figure
