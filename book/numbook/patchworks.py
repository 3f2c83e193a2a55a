"""Judge scenes of photographs, encoded whole or cell by cell, against sums of vectors."""

from pathlib import Path

import pandas as pd

from numbook import DATA
from numbook.retrievals import MATCHED_CUE, OTHER_CUE
from numlib.quantifiers import photos
from numlib.quantifiers.designs import PAPER
from numlib.quantifiers.experiments import svm_hits
from numlib.stats import Estimate, mean

SIGLIP = "google/siglip-base-patch16-224"
ENCODERS = {"ResNet-50": (photos.MODEL, "logits"), "SigLIP": (SIGLIP, "pooled")}
FILES = ("patchwork-cues.csv.gz", "patchwork-sentences.csv.gz")
# The paper's first experiment uses Train.
TRAIN = pd.concat(PAPER, names=["kind"]).reset_index("kind").query("split == 'Train'")


def load_patchworks(folder: str | Path | None = None) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The tables of `python -m numbook patchworks`, with a row for each word that a scene shows."""
    paths = (Path(folder or DATA).expanduser() / name for name in FILES)
    cues, matches = (pd.read_csv(path, keep_default_na=False).merge(TRAIN) for path in paths)
    return cues.assign(concept=cues["name"].factorize()[0]), matches


def accuracies(cues: pd.DataFrame, matches: pd.DataFrame) -> pd.DataFrame:
    """How often each concept's scenes are named rightly: a column for each concept.

    Rows are indexed by kind of word, encoder, scene, cue, and which concept the cue is about.
    """
    rows = {}
    for (kind, encoder, scene, about), table in cues.groupby(
        ["kind", "encoder", "scene", "about"], sort=False
    ):
        for cue in ("cosine", "dot"):
            hits = table.assign(hit=svm_hits(table, cue))
            rows[kind, encoder, scene, cue, about] = hits.groupby("name")["hit"].mean()
    for (kind, about), table in matches.groupby(["kind", "about"], sort=False):
        chosen = table[table["expression"].unique()].idxmax(axis=1)
        hits = table.assign(hit=chosen == table["expression"])
        rows[kind, "SigLIP", "whole", "sentence", about] = hits.groupby("name")["hit"].mean()
    return pd.DataFrame(rows).T.rename_axis(["kind", "encoder", "scene", "cue", "about"])


def margins(accuracy: pd.DataFrame) -> dict[tuple[str, str, str], dict[str, Estimate]]:
    """By kind, encoder and scene, the matched measure's lead over its two rivals."""
    rows, found = accuracy.T, {}
    for kind, encoder, scene in dict.fromkeys(key[:3] for key in accuracy.index):
        own = rows[kind, encoder, scene, MATCHED_CUE[kind], "target"]
        rivals = {
            "other measure": (OTHER_CUE[kind], "target"),
            "null": (MATCHED_CUE[kind], "another"),
        }
        found[kind, encoder, scene] = {
            name: mean(own - rows[kind, encoder, scene, *rival]) for name, rival in rivals.items()
        }
    return found
