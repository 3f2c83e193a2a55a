import matplotlib.pyplot as plt
import nbformat
import pandas as pd
import papermill
import pytest

from numbook import attended
from numlib import stats
from numlib.lab import parameters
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


DEFAULTS = "seed = 0\ncompare = True\nmodel = 'odd'\ntags = ['a']\ntrials = None\noutput_dir = None"


def settled(injected, text=("output_dir",)):
    cells = [DEFAULTS, f"# Parameters\n{injected}\n"]
    namespace = {"In": ["", *cells, "begin()"]}
    exec("\n".join(cells), namespace)
    parameters.settle(namespace, text)
    return namespace


def test_injected_parameters_take_the_types_of_their_defaults():
    seen = settled("seed = '1e1'\ncompare = 'no'\ntrials = 100\noutput_dir = '007'")
    assert [seen[k] for k in ("seed", "compare", "trials", "output_dir")] == [10, False, 100, "007"]
    with pytest.raises(ValueError, match="Did you mean 'seed'"):
        settled("sead = 1")


@pytest.mark.parametrize("injected", ["output_dir = 7", "model = 1.1", "tags = 7", "trials = 0"])
def test_a_number_in_place_of_text_is_refused(injected):
    with pytest.raises(ValueError, match=f"Write -r {injected.split()[0]} "):
        settled(injected, ["output_dir", "trials"])


@pytest.mark.slow
def test_nbval_refuses_text_that_papermill_read_as_a_flag(tmp_path, capsys, warm_kernels, nbval):
    sources = (DEFAULTS, "from numlib.lab import parameters\nparameters.settle(globals(), [])")
    cells = [nbformat.v4.new_code_cell(source) for source in (*sources, "assert compare is False")]
    cells[0].metadata.tags = ["parameters"]
    path = tmp_path / "a.ipynb"
    nbformat.write(nbformat.v4.new_notebook(cells=cells), path)
    papermill.execute_notebook(
        path, path, {"compare": "no"}, kernel_name="python3", language="python"
    )
    assert nbval(path) == 1
    assert "Give papermill True or False" in capsys.readouterr().out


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


OTHER_CELLS = [
    "seeds = range(5)\nfor models in seeds: train(budget, model, models, seeds)",
    "def draw(sizes): return [sizes * alphas * k for k in range(3) if compare]",
    "half written (",
]


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        ("sead = 7", "Did you mean 'seed'"),
        ("seeds = 3", "Did you mean 'seed'"),
        ("models = 'odd'", "Did you mean 'model'"),
        ("budgit = 7", "Did you mean 'budget'"),
        ("budget = 40,000  # more", "write 40_000"),
        ("budget = 40.000", "budget: write a whole number"),
        ("budget = 4e4", "budget: write a whole number"),
        ("compare = 'false'", "compare: write True or False"),
        ("compare = 'No'", "compare: write True or False"),
    ],
)
def test_a_slip_in_a_hand_edit_is_named(edit, message):
    with pytest.raises(ValueError, match=message):
        attended.check_edits(edit, OTHER_CELLS)


def test_a_sound_edit_passes_and_an_unused_name_only_draws_a_note(capsys):
    attended.check_edits("budget = 40_000\nalphas = 1.250, 200\nseed = 1", OTHER_CELLS)
    assert not capsys.readouterr().err
    attended.check_edits("sizes = 'none'", OTHER_CELLS)
    assert "uses the parameter 'sizes'" in capsys.readouterr().err
