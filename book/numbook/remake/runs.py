"""Make a shipped model, its log and its tables. Work in progress lives in a folder of its own."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import torch

from numbook.plan import RUNS, Run
from numbook.remake import counter, evaluate, pilots, tallies
from numlib import checks
from numlib.counters import resnet
from numlib.files.outputs import Outputs
from numlib.files.storage import write
from numlib.models.checkpoints import save_model
from numlib.models.training import train
from numlib.stimuli.datasets import make_dataset

COUNTER, PILOTS, TALLIES = "counter", "pilots", "tallies"


def files(name: str) -> list[str]:
    """What remaking `name` may write, laid out as in `numlib/pretrained/`."""
    tables = [f"{kind}/{name}.csv" for kind in ("logs", "samples", "losses", "interventions")]
    alone = {COUNTER: [f"{COUNTER}.safetensors"], PILOTS: [f"{PILOTS}.csv"]}
    alone[TALLIES] = [tallies.WEIGHTS, tallies.TABLE]
    return alone.get(name, [f"models/{name}.safetensors", *tables])


def train_run(run: Run, work: Path, to: Outputs) -> None:
    folder, model = work / run.name, run.untrained()
    history = train(
        model,
        run.data("train"),
        run.budget,
        run.seed,
        recipe=run.recipe,
        validation=run.data("validation")[: run.monitored] if model.has_likelihood else None,
        checkpoint=folder / "state.safetensors",
        watch=lambda model, images: save_model(model, folder / f"{images}.safetensors"),
    )
    save_model(model, folder / "final.safetensors")
    if run.ship:
        to.write(f"models/{run.name}.safetensors", (folder / "final.safetensors").read_bytes())
    evaluate.write_table(history, "logs", run, to)


def train_counter(path: Path) -> None:
    data = make_dataset("non-uniform", 22_000, range(resnet.CLASSES), seed=100)
    weights = counter.fit(data).state_dict()
    write(path, "ResNet18", weights, data=data.describe())


def remake(name: str, work: Path, to: Outputs) -> None:
    if name == COUNTER:
        return to.save(f"{COUNTER}.safetensors", train_counter)
    if name == PILOTS:
        return pilots.remake(work / name, to)
    if name == TALLIES:
        return tallies.remake(work / name, to)
    run = RUNS[name]
    train_run(run, work, to)
    if run.samples:
        evaluate.tabulate_samples(run, work / name, to)
    if "losses" in run.tables:
        evaluate.tabulate_losses(run, work / name, to)
    if "interventions" in run.tables:
        evaluate.tabulate_interventions(run, work / name, to)


def models(to: Outputs, names: list[str], work: Path | None, jobs: int) -> None:
    checks.whole("--jobs", jobs, 1)
    names = list(dict.fromkeys(names or [*RUNS, PILOTS, TALLIES]))
    for name in names:
        checks.one_of("NAME", name, [COUNTER, *RUNS, PILOTS, TALLIES])
    if COUNTER in names and len(names) > 1:
        raise ValueError(f"The runs' tables use the shipped {COUNTER}, so remake it on its own.")
    to.check(*(file for name in names for file in files(name)))
    job = partial(remake, work=work or to.folder / ".training", to=to)
    if jobs == 1:
        for name in names:
            job(name)
        return
    threads = max(1, torch.get_num_threads() // jobs)
    spawn = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(jobs, spawn, torch.set_num_threads, (threads,)) as pool:
        list(pool.map(job, names))
