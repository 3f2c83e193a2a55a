"""Runs a chapter's cells in this process, which spares a kernel's start."""

import ast
import re
import warnings
from pathlib import Path

import matplotlib.pyplot as plt
import nbformat
import pandas as pd
import pytest
import torch
from IPython.display import HTML

import numlib
from numbook import notebook
from numlib.lab import parameters, report

BOOK = Path(__file__).parents[1] / "book"


def cells(name):
    every = nbformat.read(BOOK / f"{name}.ipynb", as_version=4).cells
    return [cell for cell in every if cell.cell_type == "code"]


def is_parameters(cell):
    return "parameters" in cell.metadata.get("tags", [])


def defaults(name):
    return parameters.assignments(next(filter(is_parameters, cells(name))).source)


def save_blank(folder, chapter, kind=numlib.PixelTransformer):
    """A model of its own shape, which is all but sure that every pixel is black."""
    shape = {"layers": 2, "heads": 1, "hidden": 32}  # the kernels run this, and quickly
    if chapter == "transformer":  # whose equations, by hand, must follow these too
        shape |= {"width": 12, "activation": "gelu", "last_norm": True}
    model = kind("S", [1, 3, 5] if chapter == "interpolation" else range(1, 9), **shape)
    with torch.no_grad():
        model.head.bias[0] = 25
        for weight in model.last_norm.parameters():
            weight += 0.2  # as it begins, it would change nothing
    numlib.save_model(model, folder / "blank.safetensors")
    return str(folder / "blank.safetensors")


@pytest.fixture
def run(monkeypatch, capsys, tmp_path):
    """Runs a chapter, and returns its prose, its other text and its results."""

    def run(name, **changes):
        prose, shown, namespace = [], [], {"In": ["", ""]}
        monkeypatch.setattr(notebook, "display", lambda markdown: prose.append(markdown.data))
        monkeypatch.setattr(report.Report, "show", lambda _, figure, name: plt.close(figure))
        with warnings.catch_warnings(), plt.rc_context():
            warnings.simplefilter("error", RuntimeWarning)  # a mean of nothing, a division by 0
            for cell in cells(name):
                tree = ast.parse(cell.source)
                last = tree.body.pop().value if isinstance(tree.body[-1], ast.Expr) else None
                exec(compile(tree, cell.id, "exec"), namespace)
                value = last and eval(compile(ast.Expression(last), cell.id, "eval"), namespace)
                if isinstance(value, pd.DataFrame):
                    shown.append(value.to_string())
                if isinstance(value, HTML):
                    shown += re.findall(r'alt="(.*?)"', value.data)
                if is_parameters(cell):
                    namespace |= changes | {"output_dir": tmp_path}
        rows = pd.read_csv(tmp_path / "results.csv", dtype={"condition": str})
        values = rows.set_index(["experiment", "condition", "metric"])["value"]
        prose = [" ".join(passage.split()) for passage in prose]
        return prose, "\n".join([*shown, capsys.readouterr().out]), values

    return run
