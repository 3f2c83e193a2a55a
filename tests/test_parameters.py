import pandas as pd
import pytest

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


def test_results_are_replaced_when_a_cell_runs_again_and_stay_text(tmp_path):
    report = Report(tmp_path)
    report.record("=SUM(A1)", -1.5, "m", 1)
    report.record("=SUM(A1)", -1.5, "m", stats.Estimate(2, 1, 3, 9))
    rows = pd.read_csv(tmp_path / "results.csv").to_numpy().tolist()
    assert rows == [["'=SUM(A1)", -1.5, "m", 2, 1, 3, 9]]
