"""The evaluations that are too long for a build, and ship as tables."""

from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import safetensors.numpy
from torch import Tensor
from tqdm import tqdm

from numbook import components, errors
from numbook.interventions import intervene
from numbook.plan import Run
from numbook.remake import write_csv
from numlib import stats
from numlib.files.outputs import Outputs, write_atomically
from numlib.files.storage import digest
from numlib.models.base import Model
from numlib.models.checkpoints import load_model
from numlib.models.generation import Request, generate_each
from numlib.models.likelihood import nll
from numlib.models.number_line import extrapolate, interpolate
from numlib.tasks import experiments

ALPHAS = (0.5, 1.0, 1.5, 2.0, 2.5, 3.0)
TOPS = 64  # for each of the nine conditions of an intervention
ASKED = 6  # the request in it
ANCHORS = (1, 2, 4, 8, 16, 32)
CHECKED = 8  # the leading validation images, whose loss a test recomputes
FIRST_SEED = 1_000  # far from the seeds that readers try in the chapters


def start_vectors(run: Run, model: Model, experiment: str) -> dict[Any, Tensor]:
    known = model.numerosities
    match experiment:
        case "interpolated":
            return {n: interpolate(model, n) for n in range(known[0], known[-1]) if n not in known}
        case "one-component" | "two-components":
            return components.reduce(model, 1 if experiment == "one-component" else 2)
        case "alpha" | "alpha-tuning":
            return {alpha: extrapolate(model, alpha) for alpha in ALPHAS}
        case "beyond":
            return {n: model.start_token(n) for n in range(known[-1] + 1, run.furthest + 1)}
        case "stepped":  # the paper's way past the last start vector, one step for each dot more
            return {known[-1] + more: extrapolate(model, more) for more in range(1, 11)}
        case "anchored":
            return {
                n: model.start_token(low).lerp(model.start_token(high), (n - low) / (high - low))
                for low, high in pairwise(ANCHORS)
                for n in range(low + 1, high)
            }
    return {n: model.start_token(n) for n in known}


def _experiments(run: Run, folder: Path, to: Outputs) -> Iterator[tuple[str, Path, int, int]]:
    """Each experiment of a run, with its weights, the images they had seen, and its samples."""
    final = folder / "final.safetensors"
    seen = load_model(final).runs[-1]["images"]  # a stopping rule may go back to earlier weights
    for experiment, samples in run.samples.items():
        if experiment != "snapshots":
            yield experiment, final, seen, samples
            continue
        for images in pd.read_csv(to.folder / "logs" / f"{run.name}.csv")["images"][1::2]:
            # A run that was resumed from its state alone lacks the earlier snapshots.
            if (snapshot := folder / f"{images}.safetensors").exists():
                yield experiment, snapshot, images, samples


def _drawn(model: Model, requests: list[Request], count: int, folder: Path) -> np.ndarray:
    """Samples, kept on disk so that a stopped evaluation goes on where it was."""
    key = digest(
        model.state_dict() | {str(seed): model.as_start(start) for start, seed in requests}
    )
    file = folder / "samples" / f"{key}-{count}.safetensors"
    if not file.exists():
        images = np.stack(generate_each(model, requests, count))
        write_atomically(file, safetensors.numpy.save({"images": images}))
    return safetensors.numpy.load_file(file)["images"]


def write_table(table: pd.DataFrame, folder: str, run: Run, to: Outputs) -> None:
    write_csv(to, f"{folder}/{run.name}.csv", table.round(5))


def tabulate_samples(run: Run, folder: Path, to: Outputs) -> None:
    rows = []
    finished = load_model(folder / "final.safetensors")  # older snapshots do not name their data
    steps = tqdm([*_experiments(run, folder, to)], desc=f"{run.name}: sampling")
    for index, (experiment, file, seen, count) in enumerate(steps):
        model = load_model(file)
        starts = start_vectors(run, model, experiment)
        seeds = [experiments.condition_seed(FIRST_SEED + index, f"{run.name} {n}") for n in starts]
        drawn = _drawn(model, [*zip(starts.values(), seeds, strict=True)], count, folder)
        for asked, seed, images in zip(starts, seeds, drawn, strict=True):
            scores = experiments.score(finished, asked, images).drop(columns="asked")
            if not run.ship and run.model != "paper":  # most of a table's bytes, and never read
                scores = scores.drop(columns="ink")
            if run.kind == "mixed":
                scores["squares"] = errors.count_squares(images)
            row = {"weights": digest(model.state_dict()), "images": seen, "experiment": experiment}
            row |= {"asked": f"{asked:g}", "seed": seed}
            rows.append(row | {name: " ".join(map(str, scores[name])) for name in scores})
    write_table(pd.DataFrame(rows), "samples", run, to)


def tabulate_losses(run: Run, folder: Path, to: Outputs) -> None:
    model = load_model(folder / "final.safetensors")
    losses = nll(model, run.data("validation"), per_image=True)
    row = {"weights": digest(model.state_dict()), "images": model.runs[-1]["images"]}
    row |= stats.mean(losses)._asdict() | {"check": np.mean(losses[:CHECKED])}
    write_table(pd.DataFrame([row]), "losses", run, to)


def tabulate_interventions(run: Run, folder: Path, to: Outputs) -> None:
    """Every model has one seed here, and so gets the same tops."""
    model = load_model(folder / "final.safetensors")
    table = intervene(model, ASKED, TOPS, FIRST_SEED).table.astype({"added": str})
    rows = table.groupby(["dots", "ink"], as_index=False).agg(" ".join)
    source = {"weights": digest(model.state_dict()), "asked": ASKED, "seed": FIRST_SEED}
    write_table(rows.assign(**source)[[*source, *rows]], "interventions", run, to)
