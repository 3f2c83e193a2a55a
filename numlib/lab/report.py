"""A notebook's results: its figures, tables and models."""

import sys
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import matplotlib.pyplot as plt
import pandas as pd
from IPython.display import display
from matplotlib.figure import Figure

import numlib
from numlib import checks
from numlib.files.outputs import Outputs, inert
from numlib.lab import parameters
from numlib.plots import style
from numlib.stats import Estimate

if TYPE_CHECKING:
    from numlib.models.base import Model

COLUMNS = ["experiment", "condition", "metric", "value", "low", "high", "n"]


class Report:
    """Shows a notebook's results, and keeps them in `folder` if there is one.

    It replaces only what a report of the same `name` wrote there, and nobody has changed since.
    The other arguments are `begin`'s to give.
    """

    def __init__(
        self,
        folder: Path | None,
        *,
        figure_format: str = "png",
        name: str | None = None,
        files: Iterable[str] = (),
        inputs: Mapping[Path, str] | None = None,
    ) -> None:
        checks.one_of("figure_format", figure_format, ("png", "pdf", "svg"))
        self.folder, self._format = folder, figure_format
        self._rows: dict[tuple[str, ...], tuple] = {}  # a cell run again replaces its rows
        owner = f"the notebook {name!r}" if name else "an unnamed notebook"
        self._outputs = Outputs(folder, owner, "output_dir", inputs or {}) if folder else None
        if self._outputs:
            self._outputs.check(*files, *self._outputs.earlier())
        self._write()

    def csv(self) -> bytes:
        """The content of results.csv."""
        rows = [(*key, *numbers) for key, numbers in self._rows.items()]
        table = pd.DataFrame(rows, columns=COLUMNS).astype({"n": "Int64"})
        return table.to_csv(index=False).encode()

    def _write(self) -> None:
        if self._outputs:
            self._outputs.write("results.csv", self.csv())

    def record(
        self, experiment: str, condition: object, metric: str, estimate: Estimate | float
    ) -> None:
        """Add a row to results.csv. A plain number has no interval and no sample size."""
        numbers = estimate if isinstance(estimate, Estimate) else (float(estimate), *[None] * 3)
        self._rows[tuple(inert(str(key)) for key in (experiment, condition, metric))] = (*numbers,)
        self._write()

    def keep(self, trials: pd.DataFrame | Mapping[Any, pd.DataFrame], name: str = "trials") -> None:
        """Write a table of trials as `name`.csv. Several are joined, with their `condition`."""
        if self._outputs:
            if not isinstance(trials, pd.DataFrame):
                trials = pd.concat(trials, names=["condition"]).reset_index("condition")
            text = trials.map(inert).rename(columns=inert).to_csv(index=False)
            self._outputs.write(f"{name}.csv", text.encode())

    def save(self, model: "Model", name: str = "model") -> None:
        """Write a model as `name`.safetensors."""
        if self._outputs:
            self._outputs.save(f"{name}.safetensors", lambda path: numlib.save_model(model, path))

    def show(self, figure: Figure, name: str) -> None:
        """Display a figure, and keep it as `name`.png, or in the notebook's `figure_format`."""
        if self._outputs:
            self._outputs.save(f"{name}.{self._format}", figure.savefig)
        display(figure)
        plt.close(figure)


def _check_device(device: str) -> None:
    import torch

    try:
        torch.ones(1, device=device).cpu()
    except Exception as error:  # each of PyTorch's backends raises a kind of its own
        reason = str(error).partition("\n")[0]
        raise ValueError(f"Parameter device: PyTorch cannot use {device!r}. {reason}") from None


def _inputs(namespace: Mapping[str, Any]) -> dict[Path, str]:
    """The files and folders that a notebook's parameters name."""
    texts = {}
    for name, value in namespace.items():
        for item in value if isinstance(value, list | tuple) else [value]:
            if isinstance(item, str | Path) and not name.startswith("_"):
                texts[item] = name
    return {path: name for text, name in texts.items() if (path := parameters.existing(text))}


def begin(
    name: str | None = None,
    *files: str,
    text: Collection[str] = (),
    namespace: dict[str, Any] | None = None,
) -> Report:
    """Start a notebook. Call it in the cell that follows the parameters.

    It stops at a misspelt or ill-typed papermill parameter, converts those that arrived as text,
    applies numlib's figure style, and returns a report that writes to `output_dir`.

    Args:
        name: tells this notebook's output from another's, which it will not replace.
        files: what it will write besides results.csv and figures. One that is in the way then
            stops the notebook here, and not after its work.
        text: the parameters that hold text or a path, though their default is None.
        namespace: the notebook's variables, if a function calls this and not the cell itself.
    """
    namespace = sys._getframe(1).f_globals if namespace is None else namespace
    parameters.settle(namespace, ["output_dir", *text])
    checks.whole("Parameter seed", namespace.get("seed", 0), most=2**31 - 1)
    checks.whole("Parameter samples", namespace.get("samples", 1), 1, 100_000)
    if "device" in namespace:
        _check_device(namespace["device"])
    plt.close(plt.figure())  # Jupyter's backend sets its own style when it first draws
    plt.rcParams.update(style.SETTINGS)
    folder = namespace.get("output_dir")
    folder = None if folder in (None, "") else Path(str(folder)).expanduser()
    kind = namespace.get("figure_format", "png")
    return Report(folder, figure_format=kind, name=name, files=files, inputs=_inputs(namespace))
