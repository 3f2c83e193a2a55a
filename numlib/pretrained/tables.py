"""Read the shipped logs and tables."""

from pathlib import Path

import pandas as pd

from numlib.stats import Estimate

FOLDER = Path(__file__).parent
# A row of a samples table is one condition. These cells hold a number for each of its samples.
PER_SAMPLE = ["generated", "objects", "ink", "squares"]


def path(folder: str, name: str) -> Path:
    return FOLDER / folder / f"{name}.csv"


def _read(folder: str, name: str) -> pd.DataFrame:
    shipped = sorted(file.stem for file in (FOLDER / folder).glob("*.csv"))
    if name not in shipped:
        raise FileNotFoundError(f"No {folder} ship for {name!r}, only for {', '.join(shipped)}.")
    return pd.read_csv(path(folder, name), dtype=dict.fromkeys(["weights", *PER_SAMPLE], str))


def having(folder: str, name: str) -> list[str]:
    """A model's training seeds that have a table in `folder`: `name`, then `name-1` and so on."""
    if not path("logs", name).exists():  # `up-to-5` is no seed of `up-to`
        return []
    runs = [name, *(f"{name}-{seed}" for seed in range(1, 10))]
    return [run for run in runs if path(folder, run).exists()]


def family(name: str) -> list[str]:
    """The shipped training seeds of a model. If `name` loads, so does each of them."""
    runs = having("logs", name)
    loading = [run for run in runs if (FOLDER / "models" / f"{run}.safetensors").exists()]
    return loading if name in loading else runs


def log(name: str) -> pd.DataFrame:
    """The history that `train` returned for a shipped run."""
    return _read("logs", name)


def pilots() -> pd.DataFrame:
    """The miniatures' `validation_loss` and cosine `below`, by `setting`, `seed` and `epoch`."""
    return pd.read_csv(FOLDER / "pilots.csv")


def loss(name: str) -> Estimate:
    """A finished run's loss on the whole validation split."""
    row = _read("losses", name).iloc[-1]
    return Estimate(row["value"], row["low"], row["high"], int(row["n"]))


def samples(name: str, experiment: str = "trained") -> pd.DataFrame:
    """A shipped evaluation, one sample a row, with the columns of `experiments.ask` and more.

    Args:
        experiment: "trained", "interpolated", "one-component", "two-components", "alpha",
            "alpha-tuning", "beyond", "stepped", "anchored" or "snapshots", where `images` says how
            far training had come.
    """
    table = _read("samples", name)
    rows = table[table["experiment"] == experiment].copy()
    if rows.empty:
        listed = ", ".join(table["experiment"].unique())
        raise ValueError(f"{name!r} has no {experiment!r} samples, only {listed}.")
    if not experiment.startswith("alpha"):
        rows["asked"] = rows["asked"].astype(int)
    columns = [column for column in PER_SAMPLE if column in rows]
    rows[columns] = rows[columns].map(str.split)
    return rows.explode(columns, ignore_index=True).astype(dict.fromkeys(columns, int))


def interventions(name: str) -> pd.DataFrame:
    """A shipped run of `intervene`, one sample a row: `asked`, `dots`, `ink` and `added`."""
    rows = _read("interventions", name)[["asked", "dots", "ink", "added"]]
    rows = rows.assign(added=rows["added"].astype(str).str.split())
    return rows.explode("added", ignore_index=True).astype(int)


def people() -> pd.DataFrame:
    """For each row of the scorecard, people's range from `low` to `high`, and `who` they are."""
    return pd.read_csv(path("observers", "people"), index_col="row")


def scorecards() -> pd.DataFrame:
    """The scorecards of the book's observers: a line for each `observer`, `run` and `row`."""
    return pd.read_csv(path("observers", "scorecards"), dtype={"like_people": "boolean"})
