"""`pca` runs with each kind of model, or refuses it at once."""

import pytest
from in_process import run as run

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("model", ["counting", "strips", "vae"])
def test_another_kind_of_model_has_its_own_results(run, model):
    prose, _, values = run("pca", model=model, samples=1, compare=False)
    assert f"{model}, this run" in prose[0] and "five seeds" not in prose[0]
    if model == "counting":  # its start vectors are set on a straight line
        assert values["variance", "PC1", "share"] == pytest.approx(1)


def test_requests_of_one_coordinate_are_refused(run):
    with pytest.raises(ValueError, match="counting-64 lacks four start vectors that vary in two"):
        run("pca", model="counting-64")
