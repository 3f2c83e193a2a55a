"""How far does an observer see number as people do? Eight measures, each beside people's."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy import special
from tqdm.auto import tqdm

from numlib import checks, stats
from numlib.models.base import Model
from numlib.models.likelihood import posterior
from numlib.pretrained import tables
from numlib.stimuli.redrawn import WAYS
from numlib.tasks import probit
from numlib.tasks.battery import SUBJECTS, Battery, battery
from numlib.tasks.choices import score_comparison
from numlib.tasks.comparison import choose
from numlib.tasks.estimation import score_estimation
from numlib.tasks.observers import BATCH, Observer, magnitudes, reach

if TYPE_CHECKING:
    from matplotlib.figure import Figure

NAMED = ["small numbers", "exponent", "spread"]  # the rows that a mere magnitude cannot have
ALLOWED = {"w": 0.25, "the mean estimate": 0.1}  # how far redrawing may move each
DRAWINGS = ["plain dots", *WAYS]
FINEST = 0.02  # below this w there are too few errors to tell a change by
Seen = dict[str, np.ndarray]
Row = tuple[float, float, float]
UNKNOWN: Row = (np.nan, np.nan, np.nan)


@dataclass(frozen=True, repr=False)
class Card:
    """What `scorecard` finds.

    Attributes:
        table: rows `small numbers`, `weber`, `size`, `spacing`, `exponent`, `spread`, `connected`
            and `redrawn`. Columns: the `value`, with its 95% interval from `low` to `high`;
            the range from `people_low` to `people_high`; and whether the value is `like_people`,
            which is NA where a row does not apply.
        notes: for each row, who the people are, or why it does not apply.
        redrawn: for the plain dots and each way of redrawing them, a `weber` fraction and the mean
            `estimate`.
    """

    name: str
    table: pd.DataFrame
    notes: pd.Series
    redrawn: pd.DataFrame

    def __repr__(self) -> str:
        passed, judged = self.table["like_people"].agg(["sum", "count"])
        notes = "\n".join(f"{row}: {note}" for row, note in self.notes.items())
        head = f"{self.name} is like people on {passed} of the {judged} rows that apply."
        return f"{head}\n\n{self.table.round(3).to_string()}\n\n{notes}"

    def plot(self) -> "Figure":
        """This observer above the book's, in one figure."""
        from numlib.plots.cards import cards

        return cards(tables.scorecards(), tables.people(), (self.name, self.table))


def _look(observer: Observer, shown: Battery, name: str) -> tuple[Seen, str]:
    """Each stack's magnitudes, and what went wrong if it could not take dark dots."""
    if isinstance(model := observer, Model):

        def observer(images: np.ndarray) -> np.ndarray:  # the odd arrays are meant, so not strict
            return posterior(model, images, strict=False).to_numpy() @ model.numerosities

    rng, seen, total = np.random.default_rng(0), {}, sum(map(len, shown.images.values()))
    with tqdm(desc=name, total=total, unit="image", leave=False, disable=None) as bar:

        def see(images: np.ndarray) -> np.ndarray:
            # Shuffled, or noise that is seeded anew for each batch would be shared by a pair.
            order, values = rng.permutation(len(images)), np.zeros(len(images))
            for part in np.split(order, range(BATCH, len(images), BATCH)):
                values[part] = magnitudes(observer, images[part])
                bar.update(len(part))
            return values

        for stack in sorted(shown.images, key=lambda stack: stack == "reversed contrast"):
            try:
                seen[stack] = see(shown.images[stack])
            except Exception as error:
                if stack != "reversed contrast":
                    raise
                return seen, f"With reversed contrast it raised {error!r}."
    return seen, ""


def _compared(shown: Battery, seen: Seen, seed: int) -> dict[str, Row]:
    pooled = score_comparison(choose(shown.trials, seen["compared"], seed), missing=[]).pooled
    # Trials share images, so only the images themselves can tell a guesser.
    rise = stats.slope(shown.counts["compared"], pd.Series(seen["compared"]).rank())
    if np.isnan(pooled["value"]["weber"]) or not rise.low > 0:
        return dict.fromkeys(["weber", "size", "spacing"], UNKNOWN)
    pooled.loc[["size", "spacing"]] /= pooled["value"]["number"]
    return {row: tuple(pooled.loc[row]) for row in ("weber", "size", "spacing")}


def _named(shown: Battery, seen: Seen) -> dict[str, Row]:
    said = {"subject": 1, "shown": shown.counts["estimated"], "estimate": seen["estimated"].clip(0)}
    pooled = score_estimation(pd.DataFrame(said), missing=[]).pooled
    rows = {row: tuple(pooled.loc[row]) for row in ("exponent", "spread")}
    if "small" in seen:
        rows["small numbers"] = stats.share(np.rint(seen["small"]) == shown.counts["small"])[:3]
    return rows


def _connected(apart: np.ndarray, joined: np.ndarray) -> Row:
    return stats.mean((apart - joined) / apart.mean())[:3] if apart.mean() > 0 else UNKNOWN


def _redrawings(shown: Battery, seen: Seen, estimate: Callable, seed: int) -> np.ndarray:
    """(1 + subjects, 1 + ways, 2): w and the mean estimate, of all images and less each subject's.

    The plain arrays come first. This w is the classic fit, on any two of the arrays.
    """
    counts, rng = shown.counts["compared"][shown.again], np.random.default_rng(seed)
    subject = np.arange(len(counts)) * SUBJECTS // len(counts)
    first, second = rng.integers(len(counts), size=(2, 12_000))
    distance = (counts[first] - counts[second]) / np.hypot(counts[first], counts[second])
    coin = rng.random(len(first)) < 0.5

    def measure(values: np.ndarray | None, without: int) -> list[float]:
        if values is None:
            return [np.nan, np.nan]
        kept = (subject[first] != without) & (subject[second] != without)
        chose = np.where(values[first] == values[second], coin, values[first] > values[second])
        w = probit.weber(distance[kept], chose[kept], np.zeros(kept.sum(), int))[0][0]
        return [w, estimate(values[subject != without]).mean()]

    stacks = [seen["compared"][shown.again], *map(seen.get, WAYS)]
    return np.array([[measure(each, out) for each in stacks] for out in range(-1, SUBJECTS)])


def _largest(found: np.ndarray) -> tuple[Row, str]:
    """The largest change, as a multiple of what is allowed. Its interval is the jackknife's."""
    if (lost := np.isnan(found[0]).any(axis=1)).any():
        return UNKNOWN, f"With {DRAWINGS[lost.argmax()]} it does not choose the larger number."
    found = np.maximum(found, [FINEST, 1e-9])
    changes = found[:, 1:] / found[:, :1] - 1
    sizes = abs(changes) / list(ALLOWED.values())
    way, what = np.unravel_index(sizes[0].argmax(), sizes[0].shape)
    value, *rest = sizes[:, way, what]
    doubt = special.stdtrit(SUBJECTS - 1, 0.975) * np.std(rest) * np.sqrt(SUBJECTS - 1)
    note = f"With {WAYS[way]}, {list(ALLOWED)[what]} moves by {changes[0, way, what]:+.0%}."
    note += " That could be its noise alone." * bool(value - doubt < 0 < value)
    return (value, max(value - doubt, 0), value + doubt), note if value else "Nothing moves."


def scorecard(
    observer: Observer,
    name: str = "your observer",
    seed: int = 0,
    *,
    naming: bool | None = None,
    side: int | None = None,
) -> Card:
    """Test an observer on about 2,800 images, and set it beside people on eight measures.

    Args:
        observer: as in `compare`. One of the redrawings shows it dark dots on a light ground.
        seed: fixes the images.
        naming: whether its answers are numbers of dots, and not only larger for more. By default
            they are for a model, or if the median answer is within a factor of 3 of the truth.
        side: of the images; by default a model's own, or 128. Smaller ones cannot hold the numbers
            that people saw, so five rows are then not judged, and joined dots are not shown.
    """
    if not isinstance(name, str) or not isinstance(naming, bool | None):
        raise TypeError(f"name must be text and naming True or False, not {name!r} and {naming!r}.")
    side, _ = reach(observer, side)
    known = tuple(observer.numerosities if isinstance(observer, Model) else range(1, 57))
    shown = battery(side, known, checks.seed(seed))
    seen, fault = _look(observer, shown, name)
    said, truth = seen["estimated"], shown.counts["estimated"]
    if naming is None:
        naming = isinstance(observer, Model) or 1 / 3 <= np.median(said / truth) <= 3

    def estimate(values: np.ndarray) -> np.ndarray:
        """A magnitude stands for the number that has the same rank among the plain arrays."""
        return values if naming else np.interp(values, np.sort(said), np.sort(truth))

    people = tables.people()
    notes, unjudged = people["who"].copy(), dict[str, str]()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "In trials:")  # the notes say what matters of those
        rows = _compared(shown, seen, seed) | (_named(shown, seen) if naming else {})
    if np.isinf(rows["size"][2]):
        notes[["size", "spacing"]] += " It has no noise, so there is no interval."
    found = _redrawings(shown, seen, estimate, seed)
    rows["redrawn"], moved = _largest(found)
    notes["redrawn"] += f" {fault or moved}"
    if shown.as_people:
        rows["connected"] = _connected(estimate(seen["apart"]), estimate(seen["joined"]))
    else:
        others = people.index.drop(["small numbers", "redrawn"])
        unjudged |= dict.fromkeys(others, f"it sees up to {truth.max()} dots, and people saw more")
    if np.isnan(rows["weber"][0]):  # then the rest would pass or fail by luck
        others = people.index.drop("small numbers")
        rows |= dict.fromkeys(others, UNKNOWN)
        notes[others] = "It does not choose the larger number."
    if "small" not in seen:
        unjudged["small numbers"] = "it does not know 1 to 4"
    if not naming:
        unjudged |= dict.fromkeys(NAMED, "its answers are no counts. If they are, pass naming=True")

    table = pd.DataFrame(rows, probit.COLUMNS, dtype=float).T.reindex(people.index)
    table[["people_low", "people_high"]] = people[["low", "high"]]
    within = table["value"].round(9).between(people["low"], people["high"])
    table["like_people"] = within.astype("boolean").mask(table.index.isin(unjudged))
    notes.update({row: f"Does not apply: {why}." for row, why in unjudged.items()})
    redrawn = pd.DataFrame(found[0], DRAWINGS, ["weber", "estimate"])
    return Card(name, table, notes.rename("note"), redrawn)
