import json
import subprocess
import sys

import matplotlib.pyplot as plt
import nbformat
import pandas as pd
import pytest

from numlib import stats
from numlib.lab import attended, parameters
from numlib.lab.report import Report


@pytest.mark.parametrize(
    ("typed", "default", "meant"),
    [
        ("true", False, True),
        ("FALSE", True, False),
        (0, True, False),
        ("12", 0, 12),
        ("1e3", 0, 1000),
        (64.0, 0, 64),
        ("1e-3", 0.5, 0.001),
        (1, 0.5, 1.0),
        ("[1,2]", [3], [1, 2]),
        ("1, 2", [3], [1, 2]),
        ("(1,)", [3], [1]),
        ("[1 2]", [0.5], [1.0, 2.0]),
        (4, [3], [4]),
        ("['a b', c]", ["x"], ["a b", "c"]),
        (7, "uniform", "7"),
        ("None", None, None),
        ("out", None, "out"),
    ],
)
def test_a_parameter_as_people_type_it(typed, default, meant):
    assert repr(parameters.convert("p", typed, default)) == repr(meant)


@pytest.mark.parametrize(
    ("typed", "default"),
    [("maybe", True), (2, True), (2.5, 0), (True, 0), ("nan", 0.5), ("[1,x]", [1]), ("[]", [1])],
)
def test_a_bad_value_is_named(typed, default):
    with pytest.raises(ValueError, match="Parameter p must be"):
        parameters.convert("p", typed, default)


def test_a_path_that_looks_like_a_number_stays_text_under_papermill(tmp_path):
    typed = {"output_dir": "007", "model": "1.10", "stimuli": "2024", "words": "1e3"}
    typed |= {"subject": "012", "trials": "100", "rate": "1e-3", "seed": "08"}
    defaults = dict.fromkeys(typed) | {"model": "uniform", "seed": 0}
    body = f"""
import json, pathlib, sys
from numlib.lab import parameters
parameters.settle(sys._getframe())
pathlib.Path("seen").write_text(json.dumps([{", ".join(typed)}]))
"""
    first = "\n".join(f"{name} = {value!r}" for name, value in defaults.items())
    cells = [nbformat.v4.new_code_cell(source) for source in (first, body)]
    cells[0].metadata.tags = ["parameters"]
    nbformat.write(nbformat.v4.new_notebook(cells=cells), tmp_path / "a.ipynb")
    for name in ("2024", "1e3"):
        (tmp_path / name).mkdir()
    command = [sys.executable, "-m", "papermill", "a.ipynb", "b.ipynb", "-k", "python3"]
    options = [word for pair in typed.items() for word in ("-p", *pair)]
    subprocess.run([*command, "-l", "python", *options], cwd=tmp_path, check=True)
    seen = json.loads((tmp_path / "seen").read_bytes())
    assert seen == ["007", "1.10", "2024", "1e3", "012", 100, 0.001, 8]


def test_results_are_replaced_when_a_cell_runs_again_and_stay_text(tmp_path):
    report = Report(tmp_path)
    report.record("=SUM(A1)", -1.5, "m", 1)
    report.record("=SUM(A1)", -1.5, "m", stats.Estimate(2, 1, 3, 9))
    rows = pd.read_csv(tmp_path / "results.csv").to_numpy().tolist()
    assert rows == [["'=SUM(A1)", -1.5, "m", 2, 1, 3, 9]]


def test_trials_and_vector_figures_are_kept_beside_the_results(tmp_path):
    report = Report(tmp_path, figure_format="pdf")
    report.keep({"=a": pd.DataFrame({"n": [-1, 2]}), "b": pd.DataFrame({"n": [3]})})
    report.show(plt.figure(), "empty")
    rows = pd.read_csv(tmp_path / "trials.csv").to_numpy().tolist()
    assert rows == [["'=a", -1], ["'=a", 2], ["b", 3]]
    assert (tmp_path / "empty.pdf").read_bytes().startswith(b"%PDF")
    with pytest.raises(ValueError, match="figure_format 'gif'"):
        Report(tmp_path, figure_format="gif")


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        ("sead = 7", "Did you mean 'seed'"),
        ("budgit = 7", "Did you mean 'budget'"),
        ("budget = 40,000  # more", "write 40_000"),
        ("compare = 'false'", "write False"),
    ],
)
def test_a_slip_in_a_hand_edit_is_named(edit, message):
    with pytest.raises(ValueError, match=message):
        attended.check_edits(edit, "train(budget, compare)", {"budget"})


def test_a_sound_edit_passes_and_an_unused_name_only_draws_a_note(capsys):
    attended.check_edits("budget = 40_000\nsizes = 1, 200\nseed = 1", "f(budget, sizes)", set())
    assert not capsys.readouterr().err
    attended.check_edits("mine = 'none'", "", set())
    assert "uses the parameter 'mine'" in capsys.readouterr().err
