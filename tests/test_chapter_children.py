import pandas as pd
import pytest
from in_process import run as run

import numlib


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:In trials")
def test_a_model_that_cannot_be_asked_for_one_is_no_non_knower(run, tmp_path):
    model = numlib.PixelTransformer("S", [2, 4], layers=1)
    model.head.bias.data[0] = 25
    numlib.save_model(model, tmp_path / "even")
    prose, _, values = run("children", model=str(tmp_path / "even"), samples=3, compare=False)
    assert "unknown" in prose[0] and "your model | 1 |" in prose[0]
    assert pd.isna(values["your model", "subjects", "knower level"])
    assert pd.isna(values["beyond their level", "model", "rms error"])
