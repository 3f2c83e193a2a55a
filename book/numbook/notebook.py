"""What a chapter needs around its experiment: a start, controls, and small tables."""

import inspect
import os
import sys
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any

import matplotlib as mpl
import numpy as np
from IPython.display import Markdown, display

from numbook import RESULTS
from numbook.attended import accompany
from numbook.figures import style
from numlib import lab
from numlib.files.outputs import write_atomically
from numlib.lab.controls import attended
from numlib.lab.controls import interact as interact
from numlib.lab.report import Report
from numlib.stats import Estimate


def begin(name: str, *files: str, text: Collection[str] = ()) -> Report:
    """`numlib.lab.begin`, in the book's style.

    In JupyterLab it also checks edits to the parameters, shows captions and closes solutions.
    """
    namespace = sys._getframe(1).f_globals
    if attended():
        accompany(namespace.get("In", []))
    report = lab.begin(name, *files, text=text, namespace=namespace)
    mpl.rcParams.update(style.SETTINGS)
    if folder := os.environ.get(RESULTS):
        file, shell = Path(folder, f"{name}.csv"), namespace["get_ipython"]()
        shell.events.register("post_execute", lambda: write_atomically(file, report.csv()))
    return report


def label(model: str) -> str:
    """What figures and results call a model: its shipped name, or "your model" for a path."""
    from numlib.models.checkpoints import shipped_names  # some chapters need no PyTorch

    return model if model in shipped_names() else "your model"


def across(seeds: Iterable[Estimate | float], spec: str = ".0%") -> str:
    """The mean over training seeds, which reads like 82% (range 73% to 92%)."""
    if len(seeds := list(seeds)) == 1:
        return f"{seeds[0]:{spec}}, one run"
    values = np.array([seed.value if isinstance(seed, Estimate) else seed for seed in seeds])
    mean, least, most = (f"{each(values):{spec}}" for each in (np.mean, min, max))
    return f"{mean} (range {least} to {most})" if least != most else f"{mean} (every run)"


def say(markdown: str) -> None:
    """Show Markdown."""
    display(Markdown(inspect.cleandoc(markdown)))


def tabulate(corner: str, rows: Mapping[Any, Mapping[Any, object]]) -> None:
    """Show a reading's numbers as a table of rows by columns, with a dash for each gap."""
    columns = list(dict.fromkeys(column for row in rows.values() for column in row))
    lines = [[corner, *columns], ["---"] * (len(columns) + 1)]
    lines += [[name, *(row.get(column, "–") for column in columns)] for name, row in rows.items()]
    say("\n".join(f"| {' | '.join(map(str, line))} |" for line in lines))
