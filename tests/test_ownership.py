"""Chapters, given other models than their own: they name whose each result is, or refuse."""

import re
from functools import partial

import matplotlib.pyplot as plt
import pytest
import torch
from chapter_runs import trial
from in_process import BOOK, cells, defaults, save_blank
from in_process import run as run

import numlib
from numbook.plan import RUNS
from numlib.lab import report
from numlib.models import painters, strip_sampler, training
from numlib.models.optimiser import Optimiser

pytestmark = pytest.mark.slow

CHAPTERS = sorted(path.stem for path in BOOK.glob("*.ipynb") if "model" in defaults(path.stem))
LEARNER = {"layers": 1, "heads": 1, "width": 8, "hidden": 12, "activation": "gelu", "dropout": 0.1}
# Results that a blank page must not have: each row of these metrics is 0 or empty.
DRAWN = r"exact|gives \d+|objects|knower level|rms error|slope|dot size|effect of|swapped|one shape"
OTHERS = "|".join([*RUNS, "published", "children", "live run", "after"])
# Tiny stand-ins for the shipped kinds. The plain PixelTransformer is the first test's.
PIXELS = {"size": "S", "numerosities": [1, 3, 5], "layers": 1, "heads": 1, "hidden": 8}
strips = partial(
    numlib.StripTransformer, numerosities=[1, 2, 3], width=8, layers=1, local=8, plan=8
)
KINDS = {
    "odd": partial(numlib.PixelTransformer, **PIXELS, last_norm=True),
    "counting": partial(numlib.TallyTransformer, **PIXELS | {"numerosities": [1, 2, 3]}),
    "strips": strips,
    "counting-64": partial(strips, side=64, memory="owed"),
    "vae": partial(painters.VAE, [1, 2, 3], width=8, layers=3),
}


@pytest.mark.parametrize("name", CHAPTERS)
def test_a_chapter_says_whose_each_result_is(name, run, tmp_path):
    blank = save_blank(tmp_path, name)
    small, beside = trial(name, "blank")
    tables, shown, values = run(name, **{"samples": 2} | small, model=blank)

    assert "your model" in " ".join([*tables, shown, *map(str, values.index)]).lower()
    assert not re.search(r"\b(nan|inf)\b", " ".join([*tables, shown]), re.I)
    for (experiment, condition, metric), value in values.items():
        if re.match(DRAWN, metric) and not re.search(OTHERS, f"{experiment} {condition}"):
            assert not abs(value) > 0, (experiment, condition, metric)
    for row, (least, most) in beside.items():
        assert least <= values[row] <= most, row

    if name == "training":
        built = numlib.load_model(tmp_path / "model.safetensors").arguments()
        assert {key: built[key] for key in LEARNER} == LEARNER
        black = (numlib.make_dataset("uniform", 32, split="test").images == 0).mean()
        assert values["conditional generation", "your model", "pixels right"] == pytest.approx(
            black
        )
        live = values["live run", "8", "pixels right"]
        assert values["conditional generation", "all", "pixels right"] == live != black
        for experiment, condition, _ in values.index:
            owners = f"{OTHERS}|your model|^conditional generation all$"
            assert re.search(owners, f"{experiment} {condition}"), (experiment, condition)


@pytest.fixture(scope="module", params=KINDS)
def stand_in(request, tmp_path_factory):
    """The file of a model that draws only black, which is also the quickest thing to draw."""
    model, path = KINDS[request.param](), tmp_path_factory.mktemp("kind") / "blank.safetensors"
    with torch.no_grad():
        if request.param == "vae":
            model.decoder.last.bias.fill_(-25)
        else:
            (model.head if hasattr(model, "head") else model.begin).bias[0] = 25
    numlib.save_model(model, path)
    return str(path)


@pytest.mark.parametrize("name", CHAPTERS)
def test_a_chapter_runs_or_refuses_at_once_with_each_kind_of_model(
    name, stand_in, run, monkeypatch
):
    """A chapter's `[kinds]` table can make its run smaller still, and bound its results."""
    # It would take seconds to leave each page as black as it begins.
    monkeypatch.setattr(strip_sampler.StripEngine, "sample", lambda *_: None)
    least, bounds = trial(name, "kinds")
    given = trial(name, "blank")[0] | {"samples": 1, "compare": False} | least
    try:
        values = run(name, **given, model=stand_in)[2]
    except (TypeError, ValueError):
        refusal = pytest.ExceptionInfo.from_current()
        frames = [entry.frame.code.raw.co_filename for entry in refusal.traceback]
        in_time = {cell.id for cell in cells(name)[:3]} & {*frames}
        if not in_time or "site-packages" in frames[-1]:
            raise
        refusal.match(r"(?i)model|transformer|vae")
    else:
        for row, (low, high) in bounds.items():
            assert low <= values[row] <= high, row


@pytest.fixture
def training_cells(monkeypatch, tmp_path):
    """Runs cells of `training` by id, as a reader does, and returns the chapter's variables."""
    monkeypatch.setattr(report.Report, "show", lambda _, figure, name: plt.close(figure))
    source = {cell.id.removeprefix("training-"): cell.source for cell in cells("training")}
    names = {}
    exec(source["parameters"], names)
    names |= {"budget": 24, "strip_budget": 12, "samples": 1, "size": "S", "layers": 1}
    names |= {"numerosities": [3, 1], "output_dir": tmp_path}

    def run(*ids, **edits):
        names.update(edits)
        with plt.rc_context():
            for each in ids:
                exec(source[each], names)
        return names

    return run


def test_an_interrupted_run_claims_nothing_and_resumes(training_cells, monkeypatch, tmp_path):
    monkeypatch.setattr(training, "SAVE_EVERY", 0)
    training_cells("begin", "learn", "live-run", "live-strips")
    files = {path: path.read_bytes() for path in tmp_path.glob("*.*") if path.is_file()}
    first = numlib.load_model(tmp_path / "model.safetensors").state_dict()
    step, steps = Optimiser.step, []

    def interrupt_twice(*arguments):
        steps.append(None)
        if len(steps) in (4, 5):
            raise KeyboardInterrupt
        step(*arguments)

    monkeypatch.setattr(Optimiser, "step", interrupt_twice)
    for cell in ("learn", "live-strips"):
        with pytest.raises(KeyboardInterrupt):
            training_cells(cell, strip_budget=24)
    with pytest.raises(RuntimeError, match="has not finished"):
        training_cells("live-run")
    assert all(path.read_bytes() == content for path, content in files.items())
    names = training_cells("learn", "live-run", "live-strips")
    assert len(steps) == 6 + 2 + 2  # the learner's, the strip model's, and those cut off
    assert not list(tmp_path.glob("unfinished*"))
    torch.testing.assert_close(names["learner"].state_dict(), first)


def test_a_misspelt_recipe_is_named_and_a_person_sees_progress(training_cells, capsys):
    training_cells("begin")
    for cell in ("begin", "learn"):
        with pytest.raises(ValueError, match=r"recipe.*papr"):
            training_cells(cell, recipe="papr")
    with pytest.raises(RuntimeError, match="has not finished"):
        training_cells("live-run")
    training_cells("learn", recipe="fast", budget=4, attended=lambda: True)
    assert "4/4" in capsys.readouterr().err
