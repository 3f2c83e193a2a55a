"""What a student is told of an answer."""

import numpy as np
import pandas as pd
import pytest
import torch

from numbook import exercises
from numlib.stats import Estimate

KEY = """
1 = { between = [0.5, 1.5], hint = "Divide." }
2 = { equals = "ink", hint = "Look." }
3 = { equals = 7, hint = "Count." }
"""


@pytest.fixture(autouse=True)
def key(tmp_path, monkeypatch):
    (tmp_path / "exercises").mkdir()
    (tmp_path / "exercises" / "my class.toml").write_text(KEY, "utf-8")
    monkeypatch.setattr(exercises, "DATA", tmp_path)


@pytest.mark.parametrize(
    ("number", "answers", "said"),
    [
        (1, [0.5, 1, np.float32(1.5), torch.ones(1, 1), pd.Series([1.0])], "Right"),
        (1, [Estimate(1, 0, 2, 9)], "Right"),
        (1, [0.49, 100, np.nan, Estimate(2, 1, 3, 9)], "Hint: Divide"),
        (1, [True, "1", None, [1, 1], np.ones(2), pd.DataFrame([1]), len], "one number"),
        (2, ["ink", " Ink. ", np.str_("INK")], "Right"),
        (2, ["inky", "", 3, None], "Hint: Look"),
        (3, [7, 7.0, "7", np.array([7])], "Right"),
        (3, [6, [7, 7]], "Hint: Count"),
        (3, [...], "Not answered"),
    ],
)
def test_an_answer_is_judged_in_any_form(number, answers, said, capsys):
    for answer in answers:
        exercises.check(f"my class {number}", answer)
        assert said in capsys.readouterr().out, answer


@pytest.mark.parametrize("name", ["my class 4", "other 1", "1"])
def test_an_unknown_exercise_is_named(name):
    with pytest.raises(ValueError, match=f"no exercise '{name}'"):
        exercises.check(name, 1)
