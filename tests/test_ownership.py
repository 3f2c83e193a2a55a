"""Given a model that draws nothing, a chapter must not credit it with a shipped model's results.

The cells run in this process, which spares a kernel's start for each chapter.
"""

import re
from dataclasses import replace
from functools import partial

import matplotlib.pyplot as plt
import pandas as pd
import pytest
import torch
from chapter_runs import trial
from in_process import BOOK, cells, defaults, save_blank
from in_process import run as run
from PIL import Image

import numlib
from numbook.plan import ARCHITECTURES, LADDER, RUNS
from numlib.lab import report
from numlib.models import painters, training
from numlib.models.optimiser import Optimiser

pytestmark = pytest.mark.slow

LEARNER = {"layers": 1, "heads": 1, "width": 8, "hidden": 12, "activation": "gelu", "dropout": 0.1}
# Results that a blank page must not have: each row of these metrics is 0 or empty.
DRAWN = r"exact|gives \d+|objects|knower level|rms error|slope|dot size|effect of|swapped|one shape"
OTHERS = "|".join([*RUNS, "published", "children", "live run", "after"])
# Readings of the shipped models, which are false of this one.
FALSE = "goes mainly by|tracks objects|whole dots|gather at|spread is luck|another route|nearer to"


CHAPTERS = sorted(path.stem for path in BOOK.glob("*.ipynb") if "model" in defaults(path.stem))


@pytest.mark.parametrize("name", CHAPTERS)
def test_a_chapter_says_whose_each_result_is(name, run, tmp_path):
    blank = save_blank(tmp_path, name)
    small, beside = trial(name, "blank")
    prose, shown, values = run(name, **{"samples": 2} | small, model=blank)

    assert "your model" in " ".join([*prose, shown, *map(str, values.index)]).lower()
    assert not re.search(r"\b(nan|inf)\b", " ".join([*prose, shown]), re.I)
    for passage in prose:
        assert "your model" not in passage.lower() or not re.search(FALSE, passage), passage
    for (experiment, condition, metric), value in values.items():
        if re.match(DRAWN, metric) and not re.search(OTHERS, f"{experiment} {condition}"):
            assert not abs(value) > 0, (experiment, condition, metric)
    for row, (least, most) in beside.items():
        assert least <= values[row] <= most, row

    if name == "transformer":
        assert values["equations", "hand less library", "loss"] == pytest.approx(0, abs=1e-4)
    if name == "children":
        assert pd.isna(values["beyond their level", "model", "rms error"])
    if name == "training":
        built = numlib.load_model(tmp_path / "model.safetensors").arguments()
        assert {key: built[key] for key in LEARNER} == LEARNER
        black = (numlib.make_dataset("uniform", 64, split="test").images == 0).mean()
        assert values["conditional generation", "your model", "pixels right"] == pytest.approx(
            black
        )
        live = values["live run", "8", "pixels right"]
        assert values["conditional generation", "all", "pixels right"] == live != black
        for experiment, condition, _ in values.index:
            owners = f"{OTHERS}|your model|^conditional generation all$"
            assert re.search(owners, f"{experiment} {condition}"), (experiment, condition)


@pytest.mark.parametrize("name", ["transformer", "pca", "exact-counting"])
def test_a_chapter_takes_a_blank_model_with_a_tally(name, run, tmp_path):
    blank = save_blank(tmp_path, name, numlib.TallyTransformer)
    prose, shown, values = run(name, model=blank, short_range=blank, samples=2, compare=False)
    assert not re.search(
        r"\b(nan|inf)\b|counting", " ".join([*prose, shown, *map(str, values.index)])
    )
    if name == "transformer":
        assert values["equations", "hand less library", "loss"] == pytest.approx(0, abs=1e-4)
    if name == "pca":
        assert "not learned" in prose[0] and "PC2 has no shape" in prose[1]
    if name == "exact-counting":
        assert values["beyond", "your short-range model, unseen", "exact objects"] == 0


@pytest.mark.filterwarnings("ignore:In trials")
def test_a_model_that_cannot_be_asked_for_one_is_no_non_knower(run, tmp_path):
    model = numlib.PixelTransformer("S", [2, 4], layers=1)
    model.head.bias.data[0] = 25
    numlib.save_model(model, tmp_path / "even")
    prose, shown, values = run("children", model=str(tmp_path / "even"), samples=3, compare=False)
    assert "1 have no known level" in prose[0] and "mean level unknown" in shown
    assert pd.isna(values["your model", "subjects", "knower level"])


def test_the_ladder_in_the_chapter_is_the_one_that_ships():
    names = {"partial": partial, "replace": replace, "numlib": numlib, "seed": 0}
    source = next(cell.source for cell in cells("exact-counting") if cell.id.endswith("rungs"))
    exec(source, names := names | {"rung": "owing", "budget": 0})
    shown = {name: (model.arguments(), recipe) for name, (model, recipe) in names["ladder"].items()}
    assert shown == {
        k: (runs[0].untrained().arguments(), runs[0].recipe) for k, runs in LADDER.items()
    }


def test_the_architectures_in_the_chapter_are_those_that_ship():
    names = {"numlib": numlib, "seed": 0, **vars(painters)}
    source = next(cell.source for cell in cells("architectures") if cell.id.endswith("build"))
    exec(source.partition("\nif ")[0], names)
    built = {name: runs[0].untrained() for name, runs in ARCHITECTURES.items()}
    shown, shipped = (
        {name: (type(model), model.arguments()) for name, model in each.items()}
        for each in (names["generators"], built)
    )
    assert shown == shipped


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
    prose, _, _ = run("your-own-experiment", model="strips", lossy=True, **given)
    assert "No conclusion" in prose[-1] and "nearer to" not in " ".join(prose)


def test_a_labs_participants_stand_beside_the_meters(run, tmp_path):
    trials = pd.DataFrame([(10, 12), (30, 20), (8, 24), (16, 14)] * 20, columns=["n1", "n2"])
    choices = numlib.simulate_comparison(trials, 4, weber=0.2)
    choices.to_csv(tmp_path / "lab.csv", index=False)
    given = {"participants": str(tmp_path / "lab.csv"), "compare": False, "trials": 4}
    prose, _, values = run("comparison", **given)
    weber = numlib.score_comparison(choices).pooled["value"]["weber"]
    assert values["comparison", "your participants", "weber"] == pytest.approx(weber)
    assert re.search(r"your participants \| 0\.\d\d \(.*?\) \| – \| –", " ".join(prose))


def test_an_interrupted_run_claims_nothing_and_resumes(monkeypatch, tmp_path):
    monkeypatch.setattr(training, "SAVE_EVERY", 0)
    monkeypatch.setattr(report.Report, "show", lambda _, figure, name: plt.close(figure))
    source, names = (
        {cell.id.removeprefix("training-"): cell.source for cell in cells("training")},
        {},
    )
    given = {
        "budget": 24,
        "samples": 1,
        "size": "S",
        "numerosities": [3, 1],
        "output_dir": tmp_path,
    }

    def run(*ids):
        with plt.rc_context():
            for each in ids:
                exec(source[each], names)
                names.update(given if each == "1" else {})

    run("1", "2", "4", "5", "6")
    unbroken, step, steps = (tmp_path / "model.safetensors").read_bytes(), Optimiser.step, []

    def interrupt_the_fourth(*arguments):
        steps.append(None)
        if len(steps) == 4:
            raise KeyboardInterrupt
        step(*arguments)

    monkeypatch.setattr(Optimiser, "step", interrupt_the_fourth)
    with pytest.raises(KeyboardInterrupt):
        run("4")
    for cell in ("5", "6"):
        with pytest.raises(RuntimeError, match="interrupted"):
            run(cell)
    assert (tmp_path / "model.safetensors").read_bytes() == unbroken
    first = numlib.load_model(tmp_path / "model.safetensors").state_dict()
    run("4", "5", "6")
    assert len(steps) == 7 and not list(tmp_path.glob("unfinished*"))  # six, and the one cut off
    torch.testing.assert_close(names["learner"].state_dict(), first)
