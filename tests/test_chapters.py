"""Each chapter, run small under papermill, then again under nbval.

`test_ownership.py` runs the shipped comparisons that `compare` leaves out here.
"""

import re
import shutil
import subprocess
import sys
from itertools import zip_longest
from pathlib import Path

import nbformat
import pandas as pd
import papermill
import pytest
from chapter_runs import trial
from pybtex.database import parse_file

import numlib
from numbook import pages

BOOK = Path(__file__).parents[1] / "book"
CHAPTERS = sorted(path.stem for path in Path(__file__).with_name("chapters").glob("*.toml"))


def test_every_chapter_is_listed_and_committed_without_outputs():
    assert {path.stem for path in BOOK.glob("*.ipynb")} == set(CHAPTERS)
    for name in CHAPTERS:
        cells = nbformat.read(BOOK / f"{name}.ipynb", as_version=4).cells
        assert not any(cell.get("outputs") for cell in cells), name
        assert sum("parameters" in cell.metadata.get("tags", []) for cell in cells) == 1, name


def test_jupyterlab_folds_what_the_pages_fold_and_leads_on():
    listed = re.findall(r"(?:root|file): (\S+)", (BOOK / "_toc.yml").read_text("utf-8"))
    order = [name for name in listed if name in CHAPTERS]
    for name, following in zip_longest(order, order[1:]):
        cells = nbformat.read(BOOK / f"{name}.ipynb", as_version=4).cells
        assert not following or cells[-1].source.endswith(f"]({following}.ipynb)"), name
        for cell in cells:
            tags = set(cell.metadata.get("tags", []))
            folded = tags & {"hide-cell", "hide-input", "remove-input"} and "parameters" not in tags
            assert bool(folded) == ("jupyter" in cell.metadata), cell.id
            assert (
                ("solution" in tags)
                == ("hide-cell" in tags)
                == cell.source.startswith("# Solution")
            )


def test_a_citation_names_the_author_and_year_of_its_reference():
    entries = parse_file(BOOK / "references.bib").entries
    text = "".join(path.read_text("utf-8") for path in BOOK.glob("*.ipynb"))
    cited = list(pages.CITATION.finditer(text))
    assert len(cited) == text.count("bibliography.md#") > 20
    for citation in cited:
        for entry in map(entries.get, citation[2].split(",")):
            assert entry.persons["author"][0].last_names[0] in citation[0]
            assert re.search(rf"[ (]{entry.fields['year']}[);]", citation[0])


@pytest.mark.slow
@pytest.mark.parametrize("name", CHAPTERS)
def test_a_chapter_is_right_and_repeatable(name, tmp_path, warm_kernels):
    parameters, bounds = trial(name, "small")
    executed = tmp_path / f"{name}.ipynb"
    parameters = parameters | {"output_dir": "out"}
    options = {"cwd": tmp_path, "request_save_on_cell_execute": False}
    notebook = papermill.execute_notebook(BOOK / executed.name, executed, parameters, **options)

    results = pd.read_csv(tmp_path / "out" / "results.csv", dtype={"condition": str})
    assert list(results) == ["experiment", "condition", "metric", "value", "low", "high", "n"]
    values = results.set_index(["experiment", "condition", "metric"])["value"]
    for row, (least, most) in bounds.items():
        assert least <= values[row] <= most, row

    # So that a file in its way stops it at the start.
    (start,) = re.findall(r"report = begin\(.*\)", "\n".join(c.source for c in notebook.cells))
    kept = {path.name for path in (tmp_path / "out").glob("[!.]*") if path.suffix != ".png"}
    assert f'begin("{name}"' in start and kept - {"results.csv"} <= set(start.split('"'))

    for cell in notebook.cells:  # nbval reads no files, and figures are slow to save
        cell.source = cell.source.replace('output_dir = "out"', "output_dir = None")
    nbformat.write(notebook, executed)
    assert pytest.main(["-q", "--nbval", "--nbval-current-env", str(executed)]) == 0


@pytest.mark.slow
def test_one_chapter_feeds_the_next(tmp_path, warm_kernels):
    small = {"samples": 2, "compare": "false"}
    grid = small | {"numerosities": [[1, 3]], "budget": 8, "size": "S", "strip_budget": 0}
    trained = numlib.sweep("training", grid, tmp_path)
    model = Path(trained["folder"][0]) / "model.safetensors"
    assert numlib.load_model(model).numerosities == (1, 3)
    table = numlib.sweep("interpolation", small | {"model": model}, tmp_path)
    assert table.query("condition == 'unseen' and metric == 'exact'")["n"].tolist() == [2]


@pytest.mark.slow
def test_a_lone_chapter_runs_from_the_command_line_in_any_folder(tmp_path):
    shutil.copy(BOOK / "index.ipynb", tmp_path)
    words = "index.ipynb out.ipynb -p samples 1e0 -p compare false -r output_dir 007"
    subprocess.run([sys.executable, "-m", "papermill", *words.split()], cwd=tmp_path, check=True)
    assert pd.read_csv(tmp_path / "007" / "results.csv")["n"].tolist() == [8]
    cells = nbformat.read(tmp_path / "out.ipynb", as_version=4).cells
    assert "training seeds" not in str([cell.get("outputs") for cell in cells])
