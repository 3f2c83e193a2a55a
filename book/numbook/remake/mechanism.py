"""The measures of `how-it-counts` on every training seed. The methods were chosen on seed 0."""

import copy
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from tqdm import tqdm

from numbook import formula
from numbook.heads import (
    Head,
    blinded,
    caps,
    every_head,
    find,
    outputs,
    patched,
    shares,
    tops,
    urge,
)
from numbook.interventions import place_tops
from numbook.plan import RUNS
from numbook.remake import write_csv
from numbook.remake.evaluate import ALPHAS
from numlib import extrapolate, generate, load_model, record
from numlib.counters.blobs import count_hills, likeness
from numlib.files.outputs import Outputs
from numlib.files.storage import digest
from numlib.models.steering import Step, find_step, shifted
from numlib.pretrained import tables
from numlib.stimuli.datasets import draw_dots

Row = tuple[str, object, float]  # a measure, what it is of, and its value
Rows = Iterator[Row]
SEED, TOPS, SAMPLES = 1_000, 24, 64  # the heads are found on other tops, those of seed 0
CHANGES = {"both": ((2, 2), (4, 4)), "dots": ((2, 3), (4, 3)), "ink": ((3, 2), (3, 4))}
BIASES = (1.5, 3, 4, 5, 6.5)
SNAPSHOTS = (900, 1_800, 2_700, 3_600, 5_400, 7_200, 10_800, 14_400, 18_000)


def _random(step: Step, seed: int) -> Step:
    """A direction of the same length in the same heads."""
    rng = torch.Generator().manual_seed(seed)
    noise = {head: torch.randn(len(own), generator=rng) for head, own in step.items()}
    return {head: noise[head] * own.norm() / noise[head].norm() for head, own in step.items()}


def carried(model: Any, heads: list[Head]) -> Rows:
    """The effect of each change to the top, the heads' part in it, and that of the nulls."""
    pairs = {name: [tops(*top, TOPS, SEED) for top in two] for name, two in CHANGES.items()}
    for name, (few, many) in pairs.items():
        effect = urge(model, many) - urge(model, few)
        yield "effect", name, effect
        yield "through the heads", name, effect * shares(model, few, many, [heads])[0]
    few, many = (each[:8] for each in pairs["both"])
    every, rng = every_head(model), np.random.default_rng(SEED)
    sets = [[every[i] for i in rng.permutation(len(every))[: len(heads)]] for _ in range(16)]
    strongest, *others = shares(model, few, many, [heads[:1], *sets])
    yield "share", "strongest head", strongest
    yield "share", "random heads", float(np.mean(others))


def marks(model: Any, heads: list[Head]) -> Rows:
    """Hide a part of two dots in four from the heads. 1 is as if the two were rubbed out."""
    centres, radii = place_tops(4, 4, TOPS, SEED)
    four, two = draw_dots(centres, radii), draw_dots(centres[:, 2:], radii[:, 2:])
    dots = np.stack([draw_dots(centres[:, [i]], radii[:, [i]]) for i in (0, 1)])
    top, bottom = caps(dots), caps(dots[..., ::-1, :])[..., ::-1, :]
    effect = urge(model, two) - (own := urge(model, four))
    parts = {"top": top, "middle": (dots > 0) & ~top & ~bottom, "bottom": bottom, "whole": dots > 0}
    for name, part in parts.items():
        yield "hidden", name, (urge(blinded(model, heads, part.any(axis=0)), four) - own) / effect


def fitted(model: Any, vary: bool, tested: bool) -> Rows:
    """The formula on held-out images, beside the best table of means that knows no tally."""
    constants = formula.fit(taught := formula.chances(model, 16, SEED, vary))
    yield "constant", "leak", constants[1]
    if not tested:
        return
    test = formula.chances(model, 64, SEED + 1, vary)
    raised = formula.chances(model, 8, SEED + 2, vary, more=2)
    owing = test.query("begun < asked")
    for name, table in {"all": test, "owing": owing, "request raised": raised}.items():
        yield "explained", name, formula.explained(table, formula.predict(table, *constants))
    means = np.log(taught["chance"]).groupby([taught["asked"], taught["left"]]).mean()
    known = test.join(np.exp(means).rename("guess"), on=["asked", "left"]).dropna()
    yield "explained", "no tally", formula.explained(known, known["guess"])
    two = np.exp(np.log(taught["chance"]).groupby(taught.eval("begun < asked")).mean())
    yield "explained", "two means", formula.explained(test, test.eval("begun < asked").map(two))


def spread(model: Any, heads: list[Head]) -> Rows:
    """How much the heads' reading of four dots depends on where those lie: an SD, in dots."""
    step = (outputs(model, tops(4, 4), heads) - outputs(model, tops(2, 2), heads)).mean(0) / 2
    said = outputs(model, tops(4, 4, 48, SEED), heads)
    yield "spread", "4 of 5", float(((said * step).sum((1, 2)) / step.square().sum()).std())


def swapped(model: Any, heads: list[Head]) -> Rows:
    """A model that has drawn 4 of 4 gets another run's tally. 1 is as if it had drawn 2 of 4."""
    four, two = tops(4, 4, 12, SEED), tops(2, 2, 12, SEED)
    own = urge(model, four, 4)
    for name, top, asked in ("2 of 2", two, 2), ("4 of 6", four, 6), ("4 of 8", four, 8):
        moved = patched(model, four, record(model, top, asked, attention=False), heads, 4) - own
        yield "swapped", name, moved / (urge(model, two, 4) - own)


def steered(model: Any, seed: int) -> Rows:
    """Drawings past the largest number, and the request that the model acts on, by the formula."""
    step, top = find_step(model), tops(4, 4, 16, SEED)
    owing_one = urge(model, top)
    for alpha in ALPHAS:
        yield (
            "felt, by the step",
            alpha,
            4 + np.exp(urge(model, top, extrapolate(model, alpha)) - owing_one),
        )
    for more in (0, 1, 2, 3):
        twin = shifted(model, step, more)
        drawn = generate(twin, 5, SAMPLES, 10 * seed + more)
        yield "felt, steered", more, 4 + np.exp(urge(twin, top) - owing_one)
        yield "steered", 5 + more, np.mean(count_hills(drawn) == 5 + more)
        yield "likeness", 5 + more, likeness(drawn).mean()
        if more:
            drawn = generate(shifted(model, _random(step, seed), more), 5, 32, 10 * seed + more)
            yield "random direction", 5 + more, np.mean(count_hills(drawn) == 5 + more)


def eager(model: Any, seed: int) -> Rows:
    """The simplest rival: favour ink at every pixel, by as much as gives each number on average."""

    def drawn(bias: float, samples: int, seed: int) -> np.ndarray:
        twin = copy.deepcopy(model).requires_grad_(False)
        twin.head.bias[1:] += float(bias)
        return generate(twin, 5, samples, seed)

    means = [count_hills(drawn(bias, 16, seed)).mean() for bias in BIASES]
    for n in (6, 7, 8):
        images = drawn(np.interp(n, np.maximum.accumulate(means), BIASES), 32, 10 * seed + n)
        yield "eager", n, np.mean(count_hills(images) == n)
        yield "eager, mean", n, count_hills(images).mean()
        yield "eager, likeness", n, likeness(images).mean()


def stepped(run: str) -> Rows:
    """The paper's step, at the α that gave each number most often on other samples."""
    tuning, fresh = (tables.samples(run, name) for name in ("alpha-tuning", "alpha"))
    for n in (6, 7, 8):
        best = (tuning["objects"] == n).groupby(tuning["asked"]).mean().idxmax()
        yield "stepped", n, np.mean(fresh["objects"][fresh["asked"] == best] == n)


def growth(folder: Path, heads: list[Head]) -> Rows:
    """Through training: the effect of two more dots, the final heads' part, and the share exact."""
    few, many = (tops(*top, 12, SEED) for top in CHANGES["both"])
    for images in SNAPSHOTS:
        model = load_model(folder / f"{images}.safetensors")
        yield "growing effect", images, (effect := urge(model, many) - urge(model, few))
        yield "growing heads", images, effect * shares(model, few, many, [heads])[0]
        hits = [count_hills(generate(model, n, 8, SEED + n)) == n for n in model.numerosities]
        yield "growing exact", images, np.mean(hits)


def measures(run: str, work: Path) -> pd.DataFrame:
    fresh = not RUNS[run].ship
    model = load_model(work / run / "final.safetensors" if fresh else run)
    heads, vary = find(model), run.startswith("non-")
    rows: list[Row] = [("head", f"{i}.{head}", rank) for rank, (i, head) in enumerate(heads, 1)]
    rows += [
        *carried(model, heads),
        *spread(model, heads),
        *fitted(model, vary, tested="uniform" in run),
    ]
    rows += swapped(model, heads) if run.startswith("uniform") else []
    if "up-to-5" in run:
        seed = SEED + RUNS[run].seed
        rows += [*steered(model, seed), *stepped(run), *eager(model, seed)]
    else:
        rows += marks(model, heads)
    rows += growth(work / run, heads) if fresh else []
    table = pd.DataFrame(rows, columns=["measure", "of", "value"])
    return table.assign(run=run, weights=digest(model.state_dict()))[["run", "weights", *table]]


def mechanism(to: Outputs, work: Path) -> None:
    to.check("mechanism.csv")
    families = ("uniform", "non-uniform", "uniform-authors", "up-to-5", "fresh-up-to-5")
    runs = [run for name in families for run in tables.family(name)]
    for run in runs:
        if not (RUNS[run].ship or (work / run / "final.safetensors").exists()):
            raise FileNotFoundError(
                f"First train {run}, by `python -m numbook models --work {work}`."
            )
    table = pd.concat([measures(run, work) for run in tqdm(runs)])
    write_csv(to, "mechanism.csv", table, float_format="%.4g")
