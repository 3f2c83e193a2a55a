"""`your-own-experiment`, on a lab's own pictures."""

import pandas as pd
import pytest
from in_process import run as run
from PIL import Image

import numlib

pytestmark = pytest.mark.slow


def a_labs_arrays(folder, numbers):
    """Black on white at 256 px, in two conditions."""
    folder.mkdir()
    rows = []
    for condition, radius in {"small": 1.4, "=large": 2.1}.items():
        data = numlib.make_dataset("scattered", 4, numbers, side=64, radius=radius)
        for image, count in zip(data.images, data.counts, strict=True):
            rows.append((f"{len(rows)}.png", count, condition))
            Image.fromarray(255 - 17 * image).resize((256, 256)).save(folder / rows[-1][0])
    pd.DataFrame(rows, columns=["file", "count", "Condition"]).to_csv(folder / "a.csv", index=False)
    return {"stimuli": str(folder), "taught": numbers, "budget": 12, "samples": 1}


def test_a_strip_model_takes_a_labs_arrays_by_condition(run, tmp_path):
    given = a_labs_arrays(tmp_path / "lab", [5, 14])
    prose, shown, values = run("your-own-experiment", model="strips-64", **given)
    assert values["stimuli", "taught", "kept their dots"] == 1
    assert "=large" in shown and "No conclusion" not in " ".join(prose)
    for name in ("after", "after, small", "after, =large"):
        assert values[name, "held out", "objects per request"] == pytest.approx(1, abs=0.5)


def test_pictures_that_lost_their_dots_give_no_conclusion(run, tmp_path):
    given = a_labs_arrays(tmp_path / "lab", [5, 60])
    with pytest.raises(ValueError, match="side=64"):
        run("your-own-experiment", model="strips", **given)
    prose, shown, _ = run("your-own-experiment", model="strips", lossy=True, **given)
    assert "No conclusion" in prose[-1] and "predict" not in shown
