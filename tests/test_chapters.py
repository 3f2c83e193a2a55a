"""Each chapter's form, and a small run of it under papermill.

Some run again under nbval, and with NBVAL=all every one does. The book's build runs the exercises.
"""

import os
import re
import shutil
import subprocess
import sys
import tomllib
from itertools import zip_longest
from pathlib import Path

import nbformat
import pandas as pd
import papermill
import pytest
from chapter_runs import trial

import numlib
from numbook import DATA, attended
from numlib.lab.excerpts import LINK

BOOK = Path(__file__).parents[1] / "book"
CHAPTERS = sorted(path.stem for path in Path(__file__).with_name("chapters").glob("*.toml"))
REPEATED = CHAPTERS if os.environ.get("NBVAL") == "all" else ["index", "primer", "quantifiers"]
NOTICE = "# The text and captions describe these values. Only the plots and tables follow a change."
# Each figure is saved, so to show it would be to draw it twice.
NO_PICTURES = "get_ipython().display_formatter.active_types = ['text/plain', 'text/markdown']"


def read(name):
    return nbformat.read(BOOK / f"{name}.ipynb", as_version=4)


def tags(cell):
    return set(cell.metadata.get("tags", []))


def links_to(page):
    """The text and the id of each link to a page."""
    files = [*BOOK.glob("*.ipynb"), *BOOK.glob("*.md"), *BOOK.glob("manual/*.md")]
    links = LINK.findall("".join(path.read_text("utf-8") for path in files))
    return [(text, to.partition("#")[2]) for text, to in links if f"{page}#" in to]


def entries(page):
    return dict(re.findall(r'<b id="(.*?)">(.*?)</b>', (BOOK / page).read_text("utf-8")))


def test_every_chapter_is_listed_and_leads_to_the_next():
    listed = re.findall(r"(?:root|file): (\S+)", (BOOK / "_toc.yml").read_text("utf-8"))
    order = [name for name in listed if name in CHAPTERS]
    assert sorted(path.stem for path in BOOK.glob("*.ipynb")) == sorted(order) == CHAPTERS
    for name, following in zip_longest(order, order[1:]):
        leads = re.findall(r"^Next: .*\((.*)\.ipynb\)$", read(name).cells[-1].source)
        assert leads == [following] * bool(following), name


@pytest.mark.parametrize("name", CHAPTERS)
def test_a_chapter_is_ready_for_jupyterlab(name, capsys):
    cells = read(name).cells
    for cell in cells:
        folded = tags(cell) & {"hide-cell", "hide-input", "remove-input"}
        assert bool(folded and "parameters" not in tags(cell)) == ("jupyter" in cell.metadata)
        assert not cell.get("outputs")
    (own,) = (cell for cell in cells if "parameters" in tags(cell))
    assert own.source.splitlines()[0] == NOTICE
    code = [cell.source for cell in cells if cell.cell_type == "code" and cell is not own]
    attended.check_edits(own.source, code)
    assert not capsys.readouterr().err  # each parameter is used
    for i, cell in enumerate(cells):  # JupyterLab shows a live control as a still picture
        named = cell.cell_type == "markdown" and re.search(r"\b(slider|menu)s?\b", cell.source)
        if named or re.search(r"^live\.\w+\(", cell.source, re.M):
            near = "\n".join(each.source for each in cells[max(i - 3, 0) : i + 4])
            assert re.search(r"\b(interact|flipbook|dial)\(", near), cell.source


@pytest.mark.parametrize("name", sorted(set(CHAPTERS) - {"index", "verdicts"}))
def test_each_exercise_has_its_starter_key_and_solution(name):
    cells = read(name).cells
    keys = tomllib.loads((DATA / "exercises" / f"{name}.toml").read_text("utf-8"))
    solved = [i for i, cell in enumerate(cells) if "solution" in tags(cell)]
    assert solved == [i + 1 for i, cell in enumerate(cells) if "starter" in tags(cell)]
    assert solved == [i for i, cell in enumerate(cells) if cell.source.startswith("# Solution")]
    assert solved and list(keys) == [str(n + 1) for n in range(len(solved))]
    for i, (number, key) in zip(solved, keys.items(), strict=True):
        question, starter, solution = cells[i - 2 : i + 1]
        assert set(key) in ({"hint", "between"}, {"hint", "equals"})
        assert question.cell_type == "markdown"
        assert tags(starter) == {"starter", "remove-cell"} and "answer = ..." in starter.source
        assert {"hide-cell", "solution"} <= tags(solution)
        for cell in (starter, solution):
            assert cell.source.endswith(f'check("{name} {number}", answer)')


def test_a_citation_names_the_author_and_year_of_its_reference():
    references, cited = entries("bibliography.md"), links_to("bibliography.md")
    assert len(cited) > 20
    for text, key in cited:
        author, year = re.fullmatch(r"(.*?),.* \((\d{4})\)\.", references[key]).groups()
        assert author in text and re.findall(r"\d{4}", text) == [year]


def test_the_glossary_has_the_terms_that_are_linked():
    assert {term for _, term in links_to("glossary.md")} == set(entries("glossary.md"))


@pytest.mark.slow
@pytest.mark.parametrize("name", CHAPTERS)
def test_a_chapter_is_right_and_repeatable(name, tmp_path, warm_kernels, nbval):
    parameters, bounds = trial(name, "small")
    notebook, executed = read(name), tmp_path / f"{name}.ipynb"
    cells = [cell for cell in notebook.cells if not tags(cell) & {"starter", "solution"}]
    notebook.cells = [nbformat.v4.new_code_cell(NO_PICTURES), *cells]
    nbformat.write(notebook, executed)
    options = {"cwd": tmp_path, "request_save_on_cell_execute": False}
    parameters = parameters | {"output_dir": "out"}
    notebook = papermill.execute_notebook(executed, executed, parameters, **options)

    results = pd.read_csv(tmp_path / "out" / "results.csv", dtype={"condition": str})
    assert list(results) == ["experiment", "condition", "metric", "value", "low", "high", "n"]
    values = results.set_index(["experiment", "condition", "metric"])["value"]
    for row, (least, most) in bounds.items():
        assert least <= values[row] <= most, row

    # So that a file in its way stops it at the start.
    (start,) = re.findall(r"report = begin\(.*\)", "\n".join(c.source for c in notebook.cells))
    kept = {path.name for path in (tmp_path / "out").glob("[!.]*") if path.suffix != ".png"}
    assert f'begin("{name}"' in start and kept - {"results.csv"} <= set(start.split('"'))

    if name in REPEATED:
        for cell in notebook.cells:  # nbval reads no files, and figures are slow to save
            cell.source = cell.source.replace('output_dir = "out"', "output_dir = None")
        nbformat.write(notebook, executed)
        assert nbval(executed) == 0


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
