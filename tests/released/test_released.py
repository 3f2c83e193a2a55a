"""Programs and files from each release keep working. A folder here is one release: never edit it.

`names.json` has every name that its chapters and API page use, with its signature, and
`parameters.json` its chapters' parameters. The release itself wrote the other files.
"""

import ast
import inspect
import json
import pkgutil
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest

import numlib
from numlib.lab import chapters, parameters

FIRST = Path(__file__).parent / "0.1.0"


def stored(name):
    return json.loads((FIRST / f"{name}.json").read_bytes())


@pytest.fixture(scope="module")
def data():
    return numlib.make_dataset(size=6, numerosities=[1, 2, 3])


def assert_takes_the_same_calls(function, signature):
    before = ast.parse(f"def f{signature}: ...").body[0].args
    now = inspect.signature(function).parameters
    positional = [name for name, p in now.items() if p.kind == p.POSITIONAL_OR_KEYWORD]
    assert positional[: len(before.args)] == [argument.arg for argument in before.args]
    defaults = [None] * (len(before.args) - len(before.defaults)) + before.defaults
    arguments = zip(before.args + before.kwonlyargs, defaults + before.kw_defaults, strict=True)
    old = {argument.arg: default and ast.unparse(default) for argument, default in arguments}
    for name, default in old.items():
        assert name in now
        if default == "...":  # it had one, too long to write down
            assert now[name].default is not inspect.Parameter.empty
        elif default:
            assert repr(now[name].default) == default, name
    for name, p in now.items():
        if name not in old and p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD):
            assert p.default is not p.empty, f"{name} is new, and so needs a default"
    kinds = {p.kind for p in now.values()}
    assert not before.vararg or inspect.Parameter.VAR_POSITIONAL in kinds
    assert not before.kwarg or inspect.Parameter.VAR_KEYWORD in kinds


@pytest.mark.parametrize(("name", "signature"), stored("names").items(), ids=stored("names"))
def test_a_released_name_is_there_and_takes_the_same_calls(name, signature):
    owner, member = name.rsplit(".", 1)
    if member not in getattr(pkgutil.resolve_name(owner), "__dataclass_fields__", ()):
        found = pkgutil.resolve_name(name)
        if signature:
            assert_takes_the_same_calls(found, signature)


def test_released_modules_are_reached_in_every_way_from_a_fresh_start():
    script = """
import numlib
assert numlib.give_n.Scores and numlib.lab.stimuli.load_images
from numlib import probes
from numlib.transformer import PixelTransformer
import numlib.checkpoints as checkpoints
assert PixelTransformer is numlib.PixelTransformer and checkpoints.load_model is numlib.load_model
assert probes is numlib.probes
"""
    subprocess.run([sys.executable, "-c", script], check=True)
    command = [sys.executable, "-m", "numlib.children", "--help"]
    assert "trials" in subprocess.run(command, check=True, capture_output=True, text=True).stdout


@pytest.mark.parametrize("chapter", stored("parameters"))
def test_a_released_chapter_keeps_its_parameters(chapter):
    cells = nbformat.read(chapters.find(chapter), as_version=4).cells
    (cell,) = (cell for cell in cells if "parameters" in cell.metadata.get("tags", []))
    now, before = parameters.assignments(cell.source), stored("parameters")[chapter]
    assert {name: type(now[name]) for name in before} == {k: type(v) for k, v in before.items()}


@pytest.mark.parametrize("name", ["model", "tally"])
def test_a_released_model_is_the_same_function(name, data, tmp_path):
    model, expected = numlib.load_model(FIRST / f"{name}.safetensors"), stored("expected")[name]
    assert isinstance(model, numlib.TallyTransformer) == (name == "tally")
    assert (model.size, model.numerosities, model.init, model.seed) == ("S", (1, 2, 3), "waves", 1)
    assert model.runs[0]["images"] == 400
    numlib.save_model(model, tmp_path / "again")
    for each in (model, numlib.load_model(tmp_path / "again")):
        assert numlib.nll(each, data, per_image=True) == pytest.approx(expected["losses"], rel=1e-4)
    ink = numlib.generate(model, 2, 4, 0).sum((1, 2))
    assert (ink == expected["ink"]).sum() >= 3  # another processor's rounding can tip a draw


def test_a_released_run_resumes_to_where_it_would_have_ended(data, tmp_path):
    path, seen = shutil.copy(FIRST / "unfinished.safetensors", tmp_path), []
    model, expected = numlib.PixelTransformer("S", [1, 2, 3], seed=2), stored("expected")
    history = numlib.train(model, data, 24, 3, checkpoint=path, watch=lambda _, n: seen.append(n))
    assert seen[0] == 12
    assert history["loss"].tolist() == pytest.approx(expected["unfinished"]["history"], rel=1e-4)
    losses = numlib.nll(model, data, per_image=True)
    assert losses == pytest.approx(expected["unfinished"]["losses"], rel=1e-4)
    assert numlib.train(model, data, 24, 3, checkpoint=path).equals(history)  # a cell run twice


def test_a_released_sweep_folder_is_taken_up(tmp_path):
    runs = shutil.copytree(FIRST / "runs", tmp_path / "runs")
    table = numlib.sweep(FIRST / "squares.ipynb", {"k": [2, 3]}, runs)
    assert table[["k", "value", "status"]].to_numpy().tolist() == [
        [2, 4, "finished"],
        [3, 9, "finished"],
    ]
    assert {folder.name for folder in table["folder"]} == {
        p.name for p in (FIRST / "runs").iterdir()
    }
