"""Which of two arrays has more dots? The trials, for a machine."""

from collections import Counter
from itertools import chain, combinations, count, cycle
from math import comb
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from numlib import checks
from numlib.counters.blobs import extent
from numlib.files.tabular import Columns, Source
from numlib.stimuli import dewind
from numlib.stimuli.datasets import draw_dots, layouts
from numlib.stimuli.raster import LEVELS
from numlib.tasks.observers import Observer, check_known, magnitudes, reach
from numlib.tasks.shown import IMAGES, NUMBERS, read_design, read_pictures
from numlib.tasks.study import COLUMNS, Pairs, whole_pairs

SUBJECTS = 10  # each has images of its own, so intervals over subjects allow for their reuse
USES = 6  # of one image, on average
MOST = 100_000  # trials


def _pairs(pairs: Pairs | None, numbers: list[int], side: int) -> np.ndarray:
    if pairs is None:
        pairs = [(few, many) for few, many in combinations(numbers, 2) if many <= 2 * few]
        if not pairs:
            raise ValueError(
                f"At {side} px this model knows only {numbers} of the numbers that arrays can "
                "hold, and no two are within a ratio of 2. Choose some with pairs=."
            )
    whole = whole_pairs(pairs)
    dewind.check_room(whole, side)
    return whole


def _turns(numbers: list[list[int]], uses: int) -> list[int]:
    """Which of a subject's images of each number is shown: in turn, but no two meet twice."""
    own = {n: max(2, -(-size // uses)) for n, size in Counter(chain(*numbers)).items()}
    for (a, b), trials in Counter(tuple(sorted(pair)) for pair in numbers).items():
        while trials > (comb(own[a], 2) if a == b else own[a] * own[b]):
            own[min(a, b, key=own.__getitem__)] += 1
    due, met, turns = {n: cycle(range(size)) for n, size in own.items()}, set(), []
    for a, b in numbers:
        first, second = next(due[a]), next(due[b])
        for step in count():
            i, j = (first + step // own[b]) % own[a], (second + step) % own[b]
            if len(two := frozenset([(a, i), (b, j)])) == 2 and two not in met:
                break
        met.add(two)
        turns += [i, j]
    return turns


def deal(pairs: np.ndarray, trials: int, seed: int, subjects: int, uses: int) -> pd.DataFrame:
    """Each trial's subject, numbers and images. An image keeps its number and its subject."""
    trials, rng = checks.whole("trials", trials, 1, MOST), np.random.default_rng(checks.seed(seed))
    both_ways = rng.permutation(np.vstack([pairs, pairs[:, ::-1]]))
    numbers = rng.permutation(np.resize(both_ways, (trials, 2)))
    subject = 1 + np.arange(trials) * min(subjects, trials) // trials
    turns = [_turns(numbers[subject == one].tolist(), uses) for one in np.unique(subject)]
    shown = np.c_[subject.repeat(2), numbers.ravel(), np.concatenate(turns)]
    image = np.unique(shown, axis=0, return_inverse=True)[1].reshape(-1, 2)
    columns = ["subject", "n1", "n2", "image1", "image2"]
    return pd.DataFrame(np.c_[subject, numbers, image], columns=columns)


def arrays(table: pd.DataFrame, side: int, seed: int) -> list[tuple[np.ndarray, np.ndarray]]:
    """The centres and radii of each image that a table of trials names."""
    counts = np.zeros(table[["image1", "image2"]].max(axis=None) + 1, int)
    counts[table["image1"]], counts[table["image2"]] = table["n1"], table["n2"]
    found: dict[int, tuple[np.ndarray, np.ndarray]] = {}
    for rows, centres, radii in layouts("dewind", counts, seed, "test", dewind.DeWind(side=side)):
        found |= dict(zip(rows, zip(centres[:, None], radii[:, None], strict=True), strict=True))
    return [found[image] for image in range(len(counts))]


def features(image: np.ndarray) -> tuple[float, float]:
    return round(image.sum() / (LEVELS - 1), 1), round(extent(image)["hull"], 1)


def drawn(
    table: pd.DataFrame, laid_out: list[tuple[np.ndarray, np.ndarray]], side: int
) -> tuple[pd.DataFrame, np.ndarray]:
    """The trials with the area and hull of their `arrays`, and the images of those."""
    images = np.concatenate([draw_dots(*each, side) for each in laid_out])
    columns = dict(zip(("area", "hull"), np.array(list(map(features, images))).T, strict=True))
    each = {f"{k}{i}": v[table[f"image{i}"]] for k, v in columns.items() for i in (1, 2)}
    return table.assign(**each), images


def choose(table: pd.DataFrame, seen: np.ndarray, seed: int) -> pd.DataFrame:
    """The image of greater magnitude is chosen, and a coin settles a tie."""
    first, second = seen[table["image1"]], seen[table["image2"]]
    coin = np.random.default_rng([seed, 1]).integers(1, 3, len(table))
    return table.assign(choice=np.select([first > second, first < second], [1, 2], coin))


def _replay(
    observer: Observer, table: pd.DataFrame, folders: list[Path], side: int, lossy: bool
) -> tuple[pd.DataFrame, np.ndarray]:
    """The trials with a number for each picture, and the magnitudes of those."""
    places, files = pd.factorize(table[IMAGES].to_numpy().ravel())
    counts = dict.fromkeys(files)
    if set(NUMBERS) <= set(table):
        numbers = table[NUMBERS].to_numpy().ravel().tolist()
        check_known(observer, numbers, "trials")
        counts |= dict(zip(files[places], numbers, strict=True))
        for file in (f for f, n in zip(files[places], numbers, strict=True) if counts[f] != n):
            raise ValueError(f"The table gives {file} different numbers in different trials.")
    seen = magnitudes(observer, read_pictures(counts, folders, side, lossy))
    return pd.DataFrame(places.reshape(-1, 2), columns=IMAGES), seen


def compare(
    observer: Observer,
    trials: int | Source = 2_000,
    seed: int = 0,
    *,
    pairs: Pairs | None = None,
    side: int | None = None,
    folder: str | Path | None = None,
    columns: Columns | None = None,
    lossy: bool = False,
) -> pd.DataFrame:
    """Show an observer two arrays at a time, and note its choices. It sees each image once.

    Args:
        observer: one of numlib's models, read by Bayes' rule; a function that takes images,
            uint8 (N, side, side) with levels 0..15, and returns one magnitude for each; or a
            `torch.nn.Module`, which takes them as floats (N, 1, side, side) from 0 to 1.
        trials: up to 100,000, of `make_dataset("dewind")`. They are dealt to ten subjects, who
            share no image. An image serves in about six trials, but no two meet twice.
            Or people's own trials: a study's folder, or a table whose `image1` and `image2` are
            paths of pictures. Those are read as by `load_images`, and a repeated row is dropped.
        pairs: the numbers to compare, which take turns in both orders. By default, all within a
            ratio of 2 that the arrays can hold and a model knows.
        side: of the images; by default a model's own, or 128.
        folder: where a table's paths begin. By default its own folder, or the one above.
        columns: a table's column for `image1`, `n1` and so on, as in `score_comparison`.
        lossy: accept that shrinking a table's pictures changes some counts.

    Returns:
        One row a trial, ready for `score_comparison`: `subject`, then each array's number `n1`,
        `image1`, `area1` and `hull1` and likewise with 2, and the `choice`, 1 or 2. Of a table,
        only what it says of the arrays is kept, and the subject is "model".
    """
    (side, numbers), seed = reach(observer, side), checks.seed(seed)
    if isinstance(trials, pd.DataFrame | str | PathLike):
        if pairs is not None:
            raise ValueError("A table of trials has its own pairs, so leave out pairs=.")
        table, own = read_design(trials, IMAGES, columns or {})
        folders = [Path(folder).expanduser()] if folder else [own.resolve(), own.resolve().parent]
        choice = choose(*_replay(observer, table, folders, side, lossy), seed)["choice"]
        return table.assign(subject="model", choice=choice).filter(COLUMNS)
    if folder or columns or lossy:
        raise ValueError("folder=, columns= and lossy= need a table, as in trials='trials.csv'.")
    listed = _pairs(pairs, numbers, side)
    check_known(observer, listed.ravel().tolist(), "pairs")
    table = deal(listed, trials, seed, SUBJECTS, USES)
    table, images = drawn(table, arrays(table, side, seed), side)
    return choose(table, magnitudes(observer, images), seed)
