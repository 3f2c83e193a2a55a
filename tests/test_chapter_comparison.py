import re

import pandas as pd
import pytest
from in_process import run as run

import numlib


@pytest.mark.slow
def test_a_labs_participants_stand_beside_the_meters(run, tmp_path):
    trials = pd.DataFrame([(10, 12), (30, 20), (8, 24), (16, 14)] * 20, columns=["n1", "n2"])
    choices = numlib.simulate_comparison(trials, 4, weber=0.2)
    choices.to_csv(tmp_path / "lab.csv", index=False)
    given = {"participants": str(tmp_path / "lab.csv"), "compare": False, "trials": 4}
    prose, _, values = run("comparison", **given)
    weber = numlib.score_comparison(choices).pooled["value"]["weber"]
    assert values["comparison", "your participants", "weber"] == pytest.approx(weber)
    assert re.search(r"your participants \| 0\.\d\d \(.*?\) \| – \| –", " ".join(prose))
