"""The shipped weights, logs and tables agree with each other and support the book's claims."""

import subprocess
import sys
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

import numlib
from numbook import interventions, plan, published
from numbook.__main__ import main
from numbook.remake import evaluate
from numlib.files import storage
from numlib.files.outputs import Outputs
from numlib.models import checkpoints
from numlib.pretrained import tables
from numlib.tasks import experiments

SHIPPED = [run for run in plan.RUNS.values() if run.ship]
# One seed of each model stands for the others, where a test must run it.
FIRST = sorted({run.name for run in SHIPPED if not run.name.endswith(f"-{run.seed}")})
MAIN = [*tables.family("uniform"), plan.PAPER.name, plan.AUTHORS.name]

load = cache(numlib.load_model)


@cache
def validation(kind):
    return numlib.make_dataset(kind, split="validation")


def test_what_ships_is_what_the_plan_makes():
    assert checkpoints.shipped_names() == sorted(run.name for run in SHIPPED)
    for folder in ("logs", "samples", "losses", "interventions"):
        planned = {
            name
            for name, run in plan.RUNS.items()
            if folder in ("logs", "samples" if run.samples else None, *run.tables)
        }
        assert {path.stem for path in (tables.FOLDER / folder).iterdir()} == planned


def test_each_table_has_the_samples_that_the_plan_asks_for():
    for name, run in plan.RUNS.items():
        if run.samples:
            table = tables._read("samples", name)
            sizes = zip(table["experiment"], table["objects"].str.count(" ") + 1, strict=True)
            assert list(dict.fromkeys(sizes)) == list(run.samples.items()), name


def test_a_misspelt_key_in_the_plan_is_refused(tmp_path, monkeypatch):
    (tmp_path / "plan.toml").write_text("[mine]\nbudget = 8\nseed = 3", "utf-8")
    monkeypatch.setattr(plan, "DATA", tmp_path)
    with pytest.raises(ValueError, match=r"\[mine\] has the unknown key 'seed'"):
        plan._read()


@pytest.mark.slow
def test_the_tables_are_read_without_torch():
    code = "import sys, numlib; numlib.pretrained.tables.loss('uniform'); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "pandas" in loaded and "torch" not in loaded


def test_every_seed_in_the_family_of_a_shipped_model_loads():
    listed = {seed for run in SHIPPED for seed in tables.family(run.name)}
    assert listed == set(checkpoints.shipped_names())
    assert tables.having("samples", "vae") == ["vae", "vae-1", "vae-2"]
    assert tables.family("strips") == ["strips"] and tables.family("up-to") == []


@pytest.mark.slow
@pytest.mark.parametrize("run", SHIPPED, ids=lambda run: run.name)
def test_a_model_was_trained_once_as_planned_and_its_tables_name_it(run):
    model = load(run.name)
    (record,) = model.runs
    assert checkpoints.describe(model) == checkpoints.describe(run.untrained())
    assert (model.side, model.numerosities, model.seed) == (run.side, run.numerosities, run.seed)
    assert record["data"]["numerosities"] == list(run.numerosities)
    assert record["data"]["kind"] == ("crowded" if run.crowds else run.kind)
    assert numlib.Recipe(**record["recipe"]) == run.recipe
    logged = tables.log(run.name).set_index("images")["validation_loss"]
    assert record["budget"] == run.budget
    waited = (logged.index > record["images"]).sum()
    assert logged.index[-1] == run.budget or waited == run.recipe.patience
    assert tables._read("samples", run.name)["seed"].is_unique
    for folder in ("samples", *run.tables):
        table = tables._read(folder, run.name)
        final = table[table["images"] == record["images"]] if "images" in table else table
        assert set(final["weights"]) == {storage.digest(model.state_dict())}
    if run.recipe.patience:  # its weights are those of its last gain, scored on the whole split
        assert tables.loss(run.name).value == pytest.approx(logged[record["images"]], rel=2e-3)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["uniform-s", "counting-up-to-5", "strips", "ladder-owing"])
def test_the_last_loss_of_a_log_is_recomputed(name):
    run = plan.RUNS[name]
    loss = numlib.nll(load(name), run.data("validation")[: run.monitored])
    assert loss == pytest.approx(tables.log(name)["validation_loss"].iloc[-1], rel=2e-3)


@pytest.mark.slow
@pytest.mark.parametrize("name", FIRST)
def test_a_part_of_each_table_is_recomputed(name):
    model, table = load(name), tables._read("samples", name)
    final = table[table["images"] == model.runs[-1]["images"]].groupby("experiment").head(3)
    agree = []
    for experiment, row in final.groupby("experiment").last().iterrows():
        start = evaluate.start_vectors(plan.RUNS[name], model, experiment)[row["asked"]]
        fresh = experiments.score(model, 0, numlib.generate(model, start, 4, row["seed"]))
        stored = [row[column].split()[:4] for column in ("generated", "objects", "ink")]
        agree += (fresh.iloc[:, 1:].to_numpy() == np.array(stored, int).T).all(axis=1).tolist()
    assert np.mean(agree) >= 0.75  # on another processor, rounding can tip a draw now and then


@pytest.mark.parametrize("name", MAIN)
def test_snapshots_are_counted_by_area_like_the_finished_model(name):
    data = validation("uniform")
    dot = np.count_nonzero(data.images) / data.counts.sum()
    table = tables.samples(name, "snapshots")
    assert (table["generated"] == np.rint(table["ink"] / dot)).all()


@pytest.mark.slow
def test_remaking_writes_a_model_and_its_tables(tmp_path, monkeypatch):
    small = {"numerosities": (1, 2, 3), "options": {"size": "S"}, "monitored": 1, "images": 18}
    run = plan.Run("tiny", 16, samples={"trained": 1, "snapshots": 1}, **small)
    monkeypatch.setitem(plan.RUNS, run.name, run)
    monkeypatch.setattr(tables, "FOLDER", tmp_path)
    # One blob with the ink of two dots, so that the counters disagree.
    square = np.pad(np.full((1, 8, 8), 15, np.uint8), ((0, 0), (12, 12), (12, 12)))
    monkeypatch.setattr(evaluate, "generate_each", lambda _, asked, count: [square] * len(asked))
    main(["models", "tiny", "--to", str(tmp_path)])
    model = numlib.load_model(tmp_path / "models" / "tiny.safetensors")
    assert tables.log("tiny")["images"].iloc[-1] == 16
    assert set(tables.samples("tiny")["weights"]) == {storage.digest(model.state_dict())}
    counts = tables.samples("tiny", "snapshots")[["generated", "objects"]]
    assert counts.drop_duplicates().to_numpy().tolist() == [[2, 1]]

    (tmp_path / ".training/tiny/8.safetensors").unlink()  # a lost snapshot is left out
    evaluate.tabulate_samples(
        run, tmp_path / ".training/tiny", Outputs(tmp_path, "python -m numbook models")
    )
    assert set(tables.samples("tiny", "snapshots")["images"]) == {16}


@pytest.mark.slow
@pytest.mark.parametrize("name", [name for name in FIRST if "losses" in plan.RUNS[name].tables])
def test_a_part_of_each_loss_is_recomputed(name):
    model, row = load(name), tables._read("losses", name).iloc[-1]
    leading = validation(plan.RUNS[name].kind)[: evaluate.CHECKED]
    assert numlib.nll(model, leading) == pytest.approx(row["check"], rel=5e-3)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["uniform", "counting", "strips"])
def test_a_part_of_an_intervention_is_recomputed(name):
    model, table = load(name), tables._read("interventions", name)
    fresh = interventions.intervene(model, table["asked"][0], 2, table["seed"][0]).table
    stored = tables.interventions(name).groupby(["dots", "ink"]).head(2)
    assert (fresh.to_numpy() == stored[list(fresh)].to_numpy()).all(axis=1).mean() > 0.85


def test_the_main_model_passes_the_authors():
    assert tables.loss("uniform").value <= published.LOSS
    assert experiments.exact(tables.samples("uniform")).value >= 0.85


def test_the_authors_code_gives_their_loss():
    assert tables.loss("uniform-authors").value == pytest.approx(published.LOSS, rel=0.05)


def test_the_strip_models_meet_their_aims():
    quick = [
        experiments.exact(tables.samples(run), "objects").value
        for run in tables.family("strips-16000")
    ]
    assert len(quick) == 5 and np.mean(quick) >= 0.85 and min(quick) >= 0.715
    assert tables.loss("strips").value <= published.LOSS
    for run in [*tables.family("strips-64"), "strips-128"]:
        means = tables.samples(run).query("asked >= 4").groupby("asked")["objects"].mean()
        assert means.tolist() == pytest.approx(means.index.tolist(), rel=0.05), run


def test_the_architectures_had_the_same_data_and_about_the_same_time():
    rivals = [run for runs in plan.ARCHITECTURES.values() for run in runs]
    assert len({(run.kind, run.images, run.numerosities) for run in rivals}) == 1
    times = [
        np.mean([tables.log(run.name)["cpu_seconds"].iloc[-1] for run in runs])
        for runs in plan.ARCHITECTURES.values()
    ]
    assert max(times) < 1.25 * min(times)


def test_the_skewed_diet_meets_n_as_one_over_its_square():
    data = replace(plan.RUNS["strips-skewed"], images=1_527).data(
        "train"
    )  # 1,000 × the sum of 1 / n² to 8
    assert np.bincount(data.counts)[1:] == pytest.approx(1_000 / np.arange(1, 9) ** 2, abs=1)
    assert (numlib.count_blobs(data[::50]) == data.counts[::50]).all()


def test_one_pass_over_the_data_reaches_the_authors_loss():
    assert tables.log("images-16000")["images"].iloc[-1] <= 24_000
    assert tables.loss("images-16000").value <= published.LOSS
