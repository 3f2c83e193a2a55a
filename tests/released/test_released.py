"""Files from each release still open. A folder here is one release: never edit it.

The release itself wrote them. Paths in the executed notebooks were then made relative.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from PIL import Image

import numlib
from numlib.stimuli.datasets import draw_dots
from numlib.tasks import comparison

FIRST, SECOND = (Path(__file__).parent / version for version in ("0.1.0", "0.2.0"))


def stored(release=FIRST):
    return json.loads((release / "expected.json").read_bytes())


@pytest.fixture(scope="module")
def data():
    return numlib.make_dataset(size=6, numerosities=[1, 2, 3])


@pytest.mark.parametrize("name", ["model", "tally"])
@pytest.mark.slow
def test_a_released_model_is_the_same_function(name, data, tmp_path):
    model, expected = numlib.load_model(FIRST / f"{name}.safetensors"), stored()[name]
    assert isinstance(model, numlib.TallyTransformer) == (name == "tally")
    assert (model.size, model.numerosities, model.init, model.seed) == ("S", (1, 2, 3), "waves", 1)
    assert model.runs[0]["images"] == 400
    numlib.save_model(model, tmp_path / "again")
    for each in (model, numlib.load_model(tmp_path / "again")):
        assert numlib.nll(each, data, per_image=True) == pytest.approx(expected["losses"], rel=1e-4)
    ink = numlib.generate(model, 2, 4, 0).sum((1, 2))
    assert (ink == expected["ink"]).sum() >= 3  # another processor's rounding can tip a draw


@pytest.mark.slow
def test_a_released_run_resumes_to_where_it_would_have_ended(data, tmp_path):
    path, seen = shutil.copy(FIRST / "unfinished.safetensors", tmp_path), []
    model, expected = numlib.PixelTransformer("S", [1, 2, 3], seed=2), stored()
    history = numlib.train(model, data, 24, 3, checkpoint=path, watch=lambda _, n: seen.append(n))
    assert seen[0] == 12
    assert history["loss"].tolist() == pytest.approx(expected["unfinished"]["history"], rel=1e-4)
    losses = numlib.nll(model, data, per_image=True)
    assert losses == pytest.approx(expected["unfinished"]["losses"], rel=1e-4)
    assert numlib.train(model, data, 24, 3, checkpoint=path).equals(history)  # a cell run twice


@pytest.mark.filterwarnings("ignore:Finished runs were out of date")
@pytest.mark.slow
def test_a_released_sweep_folder_is_taken_up(tmp_path, warm_kernels):
    runs = shutil.copytree(FIRST / "runs", tmp_path / "runs")
    table = numlib.sweep(FIRST / "squares.ipynb", {"k": [2, 3]}, runs)
    assert table[["k", "value", "status"]].to_numpy().tolist() == [
        [2, 4, "finished"],
        [3, 9, "finished"],
    ]
    assert {folder.name for folder in table["folder"]} == {
        p.name for p in (FIRST / "runs").iterdir()
    }


@pytest.mark.parametrize("name", ["strips", "vae"])
@pytest.mark.slow
def test_a_model_of_0_2_is_the_same_function(name, data, tmp_path, monkeypatch):
    path, expected = SECOND / f"{name}.safetensors", stored(SECOND)[name]
    model = numlib.load_model(path)
    assert (model.numerosities, model.seed, model.runs[0]["images"]) == ((1, 2, 3), 1, 3_600)
    numlib.save_model(model, tmp_path / "again")
    for each in (model, numlib.load_model(tmp_path / "again")):
        ink = numlib.generate(each, 2, 4, 0).sum((1, 2))
        assert (ink == expected["ink"]).sum() >= 3  # another processor's rounding can tip a draw
        if each.has_likelihood:
            losses = numlib.nll(each, data, per_image=True)
            assert losses == pytest.approx(expected["losses"], rel=1e-4)
    monkeypatch.setattr(torch.nn.functional, "layer_norm", lambda x, _: -x)
    with pytest.raises(ValueError, match="another function"):
        numlib.load_model(path)


def test_a_run_of_0_2_resumes_to_where_it_would_have_ended(data, tmp_path):
    path, seen = shutil.copy(SECOND / "unfinished.safetensors", tmp_path), []
    model = numlib.StripTransformer(32, [1, 2, 3], seed=2, width=8, layers=1, local=8, plan=8)
    expected = stored(SECOND)["unfinished"]
    history = numlib.train(model, data, 72, 3, checkpoint=path, watch=lambda _, n: seen.append(n))
    assert seen[0] == 36
    assert history["loss"].tolist() == pytest.approx(expected["history"], rel=1e-4)
    assert numlib.nll(model, data, per_image=True) == pytest.approx(expected["losses"], rel=1e-4)
    assert numlib.train(model, data, 72, 3, checkpoint=path).equals(history)


def test_a_run_on_a_slice_resumes_though_0_2_recorded_no_origin_for_it(data, tmp_path):
    def run(part):
        model = numlib.StripTransformer(32, [1, 2, 3], width=8, layers=1, local=8, plan=8)
        return numlib.train(model, part, 12, checkpoint=tmp_path / "state", progress=False)

    bare = data[:3]
    bare.origin = {}
    assert run(bare).equals(run(data[:3]))


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.slow
def test_a_sweep_folder_of_0_2_is_taken_up_and_none_of_it_is_lost(tmp_path, warm_kernels):
    runs = shutil.copytree(SECOND / "runs", tmp_path / "runs")
    (released,) = (SECOND / "runs").iterdir()
    table = numlib.sweep(SECOND / "cubes.ipynb", {"k": [2]}, runs)
    assert table[["k", "value", "status"]].to_numpy().tolist() == [[2, 8, "finished"]]
    assert table["folder"][0].name == released.name
    for file in released.iterdir():
        assert file.read_bytes() in [kept.read_bytes() for kept in runs.rglob(file.name)]


def test_a_study_of_0_2_is_scored_once_it_is_filled_in(tmp_path):
    rng, trials = np.random.default_rng(0), pd.read_csv(SECOND / "trials.csv")
    table = pd.concat([trials.assign(subject=f"p{i % 4}") for i in range(160)])
    seen = (table["n1"] - table["n2"]) / np.hypot(table["n1"], table["n2"]) / 0.2
    table["choice"] = np.where(seen > rng.normal(size=len(table)), 1, 2)
    table.to_csv(tmp_path / "trials.csv", index=False)
    pooled = numlib.score_comparison(tmp_path / "trials.csv").pooled
    assert {"size", "spacing"} < set(pooled.index)  # its areas and hulls were read
    assert pooled.loc["weber", "value"] == pytest.approx(0.2, abs=0.04)


@pytest.mark.slow
def test_a_study_of_0_2_is_shown_to_an_observer(tmp_path):
    """Its pictures are not kept, so like ones are drawn as it drew them: each dot with a speck."""
    trials = pd.read_csv(SECOND / "trials.csv")[:4]
    trials.to_csv(tmp_path / "trials.csv", index=False)
    (tmp_path / "pictures").mkdir()
    arrays = comparison.arrays(trials.assign(image1=range(4), image2=range(4, 8)), 128, 0)
    for file, (centres, radii) in zip([*trials["image1"], *trials["image2"]], arrays, strict=True):
        Image.fromarray(17 * draw_dots(4 * centres, 4 * radii, 512)[0]).save(tmp_path / file)
    choices = numlib.compare(numlib.count_blobs, tmp_path)
    assert choices["choice"].tolist() == np.where(trials["n1"] > trials["n2"], 1, 2).tolist()
