"""The training runs that `data/plan.toml` lists. Each ships its log."""

import tomllib
from collections import defaultdict
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from numbook import DATA, lessons
from numlib.models.base import Model
from numlib.models.painters import GAN, VAE, Diffusion
from numlib.models.recipes import RECIPES, Recipe
from numlib.models.strips import StripTransformer
from numlib.models.tally import TallyTransformer
from numlib.models.transformer import PixelTransformer
from numlib.pretrained.tables import samples
from numlib.stimuli.datasets import Dataset, make_dataset

MODELS: dict[str, Any] = {
    "paper": PixelTransformer,
    "tally": TallyTransformer,
    "strips": StripTransformer,
    "vae": VAE,
    "gan": GAN,
    "diffusion": Diffusion,
}


@dataclass(frozen=True)
class Run:
    name: str
    budget: int
    kind: str = "uniform"
    numerosities: tuple[int, ...] = (1, 2, 3, 4, 5, 6, 7, 8)
    seed: int = 0  # of the data, the initial weights and the order of images
    images: int = 16_000
    skew: float = 0  # it meets n in proportion to 1 / n ** skew
    crowds: bool = False  # it learns from `lessons.crowds`, and `kind` is only for validation
    model: str = "paper"  # one of MODELS
    options: dict[str, Any] = field(default_factory=dict)  # the model's keywords
    recipe: Recipe = field(default_factory=Recipe)
    furthest: int = 0  # the largest request in the experiment "beyond"
    monitored: int = 128  # validation images scored at each log
    ship: bool = True  # otherwise only its log and its tables ship
    # How many to draw for each request of each experiment. Their order decides their seeds.
    samples: dict[str, int] = field(default_factory=lambda: {"trained": 256})
    tables: tuple[str, ...] = ()  # any of "losses" and "interventions"

    @property
    def side(self) -> int:
        return self.options.get("side", 32)

    def data(self, split: str) -> Dataset:
        """Every seed has a training set of its own, and all are scored on the same images."""
        if self.skew and split == "train":
            shares = np.array(self.numerosities, float) ** -self.skew
            sizes = np.diff(np.rint(self.images * shares.cumsum() / shares.sum()), prepend=0)
            parts = [
                make_dataset(self.kind, int(size), [n], self.seed, side=self.side)
                for n, size in zip(self.numerosities, sizes, strict=True)
            ]
            return Dataset(np.concatenate(parts), np.concatenate([part.counts for part in parts]))
        if self.crowds and split == "train":
            return lessons.crowds(self.images, self.numerosities, self.seed)
        size, seed = (self.images, self.seed) if split == "train" else (None, 0)
        return make_dataset(self.kind, size, self.numerosities, seed, split, side=self.side)

    def untrained(self) -> Model:
        return MODELS[self.model](numerosities=self.numerosities, seed=self.seed, **self.options)


def _seeds(name: str, table: dict[str, Any]) -> list[Run]:
    """The runs of one table of the plan."""
    given = {key: table[key] for key in table.keys() & Run.__dataclass_fields__.keys()}
    given |= {key: tuple(value) for key, value in given.items() if isinstance(value, list)}
    if "most" in table:
        given["numerosities"] = tuple(range(1, table["most"] + 1))
    own = MODELS[table.get("model", "paper")].recipe
    recipe = RECIPES[table["protocol"]] if "protocol" in table else own
    given["recipe"] = replace(recipe, **table.get("recipe", {}))
    (first, *further), ship = table.get("seeds", [0]), table.get("ship", True)
    run = replace(Run(name, **given), seed=first, ship=bool(ship))
    return [run, *(replace(run, name=f"{name}-{n}", seed=n, ship=ship is True) for n in further)]


def _read() -> tuple[dict[str, Run], dict[str, dict[Any, list[Run]]]]:
    """Every run by its name, and the sides of each comparison by their labels."""
    tables = tomllib.loads((DATA / "plan.toml").read_text("utf-8"))
    keys = {*Run.__dataclass_fields__, "seeds", "most", "like", "protocol", "compared", "label"}
    runs: dict[str, Run] = {}
    comparisons: dict[str, dict[Any, list[Run]]] = defaultdict(dict)
    for name, table in tables.items():
        if unknown := table.keys() - (keys - {"name", "seed"}):
            raise ValueError(f"In plan.toml, [{name}] has the unknown key {min(unknown)!r}.")
        if "like" in table:
            table = tables[name] = tables[table["like"]] | table
        seeds = _seeds(name, table)
        runs |= {run.name: run for run in seeds}
        if "compared" in table:
            comparisons[table["compared"]][table["label"]] = seeds
    return runs, comparisons


RUNS, _COMPARISONS = _read()
ARCHITECTURES, LADDER = _COMPARISONS["architectures"], _COMPARISONS["ladder"]
PAPER, AUTHORS = RUNS["uniform-paper"], RUNS["uniform-authors"]
FAILED = [RUNS["authors-seed-0"], RUNS["authors-seed-1"]]


def extrapolated(name: str) -> pd.DataFrame:
    """A run's samples at the α that gave the next number most often on *other* samples."""
    tuning, fresh = samples(name, "alpha-tuning"), samples(name, "alpha")
    hits = tuning["generated"] == RUNS[name].numerosities[-1] + 1
    return fresh[fresh["asked"] == hits.groupby(tuning["asked"]).mean().idxmax()]
