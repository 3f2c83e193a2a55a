"""What the scorecard shows an observer. The numbers are people's, wherever they fit."""

from functools import lru_cache
from itertools import combinations, product
from typing import NamedTuple

import numpy as np
import pandas as pd

from numlib.stimuli import redrawn
from numlib.stimuli.datasets import make_dataset
from numlib.stimuli.dewind import SPACES
from numlib.tasks import comparison, naming

SMALL, ESTIMATED, JOINED = range(1, 5), range(10, 57), 40
PAIRS = [(20, 21), (20, 30), (30, 31), (30, 40), (40, 41), (40, 50), (50, 51)]
EASY = [(20, 51), (21, 50)]  # without them, a few lucky images pass for a sharp observer who lapses
SUBJECTS = 10  # they share no image, so intervals over them allow for an image's reuse
EACH, REDRAWN = 8, 4  # images of each number for each subject, and how many of those are redrawn


class Battery(NamedTuple):
    """Stacks of `images` by name, with their `counts`, and the `trials` of the stack "compared".

    The stack of each way of redrawing holds the images `again` of that stack.
    """

    images: dict[str, np.ndarray]
    counts: dict[str, np.ndarray]
    trials: pd.DataFrame
    again: np.ndarray
    as_people: bool  # whether the numbers are those that people were tested on


def _trials(pairs: list[tuple[int, int]], counts: np.ndarray, seed: int) -> pd.DataFrame:
    """Every two images of a subject that hold a pair's numbers, on sides drawn at random."""
    places = {n: np.flatnonzero(counts == n).reshape(SUBJECTS, EACH) for n in np.unique(counts)}
    both = [
        two
        for subject, (few, many) in product(range(SUBJECTS), pairs)
        for two in product(places[few][subject], places[many][subject])
    ]
    images = np.random.default_rng(seed).permuted(both, axis=1)
    table = pd.DataFrame(np.c_[counts[images], images], columns=["n1", "n2", "image1", "image2"])
    return table.assign(subject=np.arange(len(table)) * SUBJECTS // len(table))


@lru_cache(maxsize=1)
def battery(side: int, known: tuple[int, ...], seed: int) -> Battery:
    """For an observer that sees `side` pixels, and can answer with the numbers `known`."""
    room = [n for n in known if n in SPACES[side].numerosities]
    if len(room) < 3:
        raise ValueError(
            f"A scorecard needs three numbers that arrays of {side} px can hold, and this model "
            f"knows {len(room)}."
        )
    as_people = set(ESTIMATED) <= set(room)
    upper = room[min(len(room) // 2, len(room) - 3) :]
    chosen = sorted({upper[round(i)] for i in np.linspace(0, len(upper) - 1, 4)})
    pairs = PAIRS + EASY if as_people else list(combinations(chosen, 2))

    counts = np.tile(np.unique(pairs), SUBJECTS * EACH)
    trials = _trials(pairs, counts, seed)
    laid_out = comparison.arrays(trials, side, seed)
    trials, compared = comparison.drawn(trials, laid_out, side)
    images, (centres, radii) = {"compared": compared}, zip(*laid_out, strict=True)

    again = np.flatnonzero(np.arange(len(counts)) // len(set(counts)) % EACH < REDRAWN)
    for way in redrawn.WAYS:
        images[way] = np.zeros((len(again), side, side), np.uint8)
        for n in set(counts):
            alike = again[counts[again] == n]
            where, wide = (np.concatenate([part[i] for i in alike]) for part in (centres, radii))
            images[way][counts[again] == n] = redrawn.redraw(where, wide, side, way)

    named = {"estimated": naming.arrays(ESTIMATED if as_people else room, 376, seed, side)}
    if set(SMALL) <= set(known):
        named["small"] = make_dataset("scattered", 240, SMALL, seed, "test", side=side)
    if as_people:
        images["apart"], images["joined"] = redrawn.joined(150, JOINED, side, seed)
    images |= {name: data.images for name, data in named.items()}
    numbers = {"compared": counts} | {name: data.counts for name, data in named.items()}
    return Battery(images, numbers, trials, again, as_people)
