"""Predict how people choose among nine quantifiers, from one number that describes a scene.

The choices are those of Pezzelle, Sorodoc & Bernardi (2018). They are not part of numlib:
`python -m numbook speakers`, given the authors' file, makes the curves and scores that are.
"""

from pathlib import Path

import numpy as np
import pandas as pd

from numbook import DATA
from numlib.quantifiers.concepts import Concepts
from numlib.quantifiers.designs import design
from numlib.quantifiers.scenes import make_scenes

QUANTIFIERS = [
    *("none", "almost none", "the smaller part", "few", "some"),
    *("many", "most", "almost all", "all"),
]
# Targets to other objects, from none to all.
RATIOS = [
    *((0, 1), (1, 9), (1, 5), (1, 4), (1, 3), (1, 2), (2, 3), (3, 4), (1, 1)),
    *((4, 3), (3, 2), (2, 1), (3, 1), (4, 1), (5, 1), (9, 1), (1, 0)),
]
CUES = ("cosine", "dot", "proportion")
SIZES = range(3, 21)  # objects in a scene


def speaker_scenes(concepts: Concepts, seed: int) -> pd.DataFrame:
    """One scene for each concept and ratio, of a random size among those that the ratio allows.

    The column `rank` is the ratio's place in RATIOS.
    """
    table = {}
    for targets, others in RATIOS:
        step = targets + others
        sizes = [f"{size // step * targets}/{size}" for size in SIZES if size % step == 0]
        table[f"{targets}:{others}"] = ("", " ".join(sizes))
    scenes = make_scenes(concepts, design(table), seed).similarities()
    chosen = scenes.sample(frac=1, random_state=seed).drop_duplicates(["concept", "rank"])
    return chosen.assign(proportion=chosen["targets"] / chosen["objects"]).sort_index()


def predict(curves: pd.DataFrame, cue: str, values: np.ndarray) -> pd.DataFrame:
    """The share of speakers expected to choose each quantifier, one row per value of the cue."""
    table = curves[curves["cue"] == cue]
    return pd.DataFrame({q: np.interp(values, table["value"], table[q]) for q in QUANTIFIERS})


def load_speakers(folder: str | Path = DATA) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The curves and the scores that `python -m numbook speakers` made."""
    curves, scores = (Path(folder) / f"speaker-{name}.csv" for name in ("curves", "scores"))
    return pd.read_csv(curves), pd.read_csv(scores, dtype={"features_sha256": str})
