import gzip
import re
import shlex
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace

import nbformat
import numpy as np
import pandas as pd
import pytest
from PIL import Image

import numlib
from numlib.__main__ import main
from numlib.lab import chapters
from numlib.quantifiers import photos
from numlib.quantifiers.concepts import load_concepts

MANUAL = Path(__file__).parents[1] / "book" / "manual"


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def examples(page):
    return re.findall(r"```python\n(.*?)```", (MANUAL / page).read_text("utf-8"), re.DOTALL)


def run(page, changes=()):
    """All of a page's examples in order, with long runs cut short. Returns what they defined."""
    code = "".join(examples(page))
    for long, short in dict(changes).items():
        assert long in code
        code = code.replace(long, short)
    exec(code, names := {})
    return names


def save_pictures(pattern):
    data = numlib.make_dataset("uniform", 6, [1, 2, 3])
    for i, (image, n) in enumerate(zip(data.images, data.counts, strict=True)):
        (path := Path(pattern.format(i=i, n=n))).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(17 * image).save(path)


def test_every_page_with_an_example_is_run():
    pages = [path.name for path in MANUAL.glob("*.md") if examples(path.name)]
    runners = (Path(__file__), Path(__file__).with_name("test_inside.py"))
    source = "".join(path.read_text("utf-8") for path in runners)
    assert len(pages) > 5 and not [page for page in pages if f'"{page}"' not in source]


@pytest.mark.slow
def test_the_readme_and_the_front_page_run_as_written(warm_kernels):
    save_pictures("my-pictures/{n}/{i}.png")
    names = run("../../README.md", {"[0, 1, 2]": '0, "budget": 4, "samples": 1'})
    assert np.median(numlib.count_blobs(names["images"])) == 4
    assert set(names["table"]["status"]) == {"finished"}
    text = "".join(cell.source for cell in nbformat.read(chapters.find("index"), 4).cells)
    exec(re.search(r"```python\n(.*?)```", text, re.DOTALL)[1], names := {})
    assert np.median(numlib.count_blobs(names["drawn"])) == 5


def test_stimuli_are_read_and_drawn_as_written():
    save_pictures("my-pictures/{n}/{i}.png")
    save_pictures("images/train/img_{n}_{i}.png")
    assert len(run("stimuli.md", {"2_000": "12"})["data"]) == 12
    assert numlib.load_images("images/train").counts.tolist() == [1, 1, 2, 2, 3, 3]


@pytest.mark.slow
def test_the_worked_study_runs_as_written(capsys):
    def follow(start, more=""):
        (line,) = re.findall(f"(?m)^numlib ({start}.*)", (MANUAL / "study.md").read_text("utf-8"))
        main(shlex.split(f"{line} {more}"))
        return capsys.readouterr().out

    follow("power", "--trials 20 --subjects 1")
    follow("study", "--trials 80 --pixels 128")  # tests/pages takes it offline, and runs it
    for folder in ("data", "class", "psychopy"):
        Path(folder).mkdir()
    for seed, (group, weber) in enumerate({"adult": 0.15, "child": 0.45}.items()):
        people = numlib.simulate_comparison("my-study", 4, weber, 0.02, seed)
        for number, rows in people.groupby("subject"):
            rows = rows.assign(subject=(name := f"{group}{number}"))
            rows.assign(group=group, rt=600, interrupted=0).to_csv(f"data/{name}.csv", index=False)
    rows.filter(regex="subject|choice|^(n|area|hull)[12]").to_csv("class/a.csv", index=False)
    keys = {"key_resp.keys": rows["choice"].map({1: "left", 2: "right"}), "participant": "a"}
    rows.assign(subject="", choice="", **keys).to_csv("psychopy/a.csv", index=False)

    follow("score comparison data")
    differences = pd.read_csv("scores/differences.csv", index_col="measure")
    assert differences["low"]["weber"] < 0.15 - 0.45 < differences["high"]["weber"] < 0
    webers = [re.search("weber.*", follow(f"score comparison {f}"))[0] for f in ("class", "psych")]
    assert len(set(map(tuple, map(str.split, webers)))) == 1
    smaller = {'"pilot", 160': '"pilot", 20', "(80, 160)": "(20,)", "(10, 30)": "(2,)"}
    assert len(run("study.md", smaller)["choices"]) == 80


def test_give_n_is_scored_as_written():
    trials = pd.DataFrame({"asked": [1, 2, 3] * 3, "given": [1, 2, 2] * 3})
    trials.assign(subject="a", Kind="a", Lab="b", Year=2020, task="fish").to_csv("trials.csv")
    Path("wide.csv").write_bytes(b"Participant,1,2,3,1,2,3\na,1,2,5,1,2,6\n")
    assert run("give-n.md")["scores"].subjects["level"].tolist() == [2]


@pytest.mark.slow
def test_another_language_runs_as_written():
    names, rng = load_concepts().names, np.random.default_rng(0)
    words = [f"parola{i}" for i in range(len(names))]
    pd.DataFrame({"concept": names, "word": words}).to_csv("names.csv", index=False)
    for language, listed in (("it", words), ("en", ["dog"])):
        lines = [" ".join([word, *map(str, rng.normal(size=120))]) for word in listed]
        Path(f"cc.{language}.300.vec.gz").write_bytes(gzip.compress("\n".join(lines).encode()))
    table = re.search(
        r"quantifier,from.*?(?=```)", (MANUAL / "concepts.md").read_text("utf-8"), re.S
    )
    Path("quantifiers.csv").write_text(table[0], "utf-8")
    assert run("concepts.md", {"range(5)": "range(1)"})["vectors"]["dog"].shape == (120,)


@pytest.mark.slow
def test_tables_are_read_and_a_model_is_saved_as_written():
    run("models.md", {"40_000": "4"})
    assert numlib.load_model("mine.safetensors").runs[0]["images"] == 4


@pytest.mark.slow
def test_sweeps_run_as_written(monkeypatch, warm_kernels):
    def sweep(chapter, grid, folder, executor=None, real=numlib.sweep):
        small = {"samples": 1, "compare": False}
        if chapter == "training":  # which the two examples then share
            grid = {"numerosities": [[1, 3, 5, 7]], "seed": 0, "budget": 4, "strip_budget": 0}
        grids = grid if isinstance(grid, list) else [grid]
        tables.append(real(chapter, [each | small for each in grids], folder, executor))
        return tables[-1]

    tables, cluster = [], SimpleNamespace(scale=lambda jobs: None, get_executor=ThreadPoolExecutor)
    for module, name in (("dask_jobqueue", "SLURMCluster"), ("dask.distributed", "Client")):
        stand_in = SimpleNamespace(**{name: lambda *_, **__: nullcontext(cluster)})
        monkeypatch.setitem(sys.modules, module, stand_in)  # test_sweeps.py has a real Dask
    monkeypatch.setattr(numlib, "sweep", sweep)
    assert len(run("sweeps.md", {"[0, 1]": "0"})["unseen"]) == 1
    assert [set(table["status"]) for table in tables] == [{"finished"}] * 4


@pytest.mark.slow
def test_the_worked_lesion_runs_as_written():
    with pytest.warns(UserWarning, match="layers.4 has a hook") as said:
        names = run("changing-the-model.md", {"1_200": "120", "samples=32": "samples=1"})
    assert len(said) == 1  # the lesions by weight stay with the kernels
    shorter = numlib.load_model("seven-layers.safetensors")
    assert (numlib.generate(shorter, 3, 4) == names["images"]).all(axis=(1, 2)).sum() >= 3


@pytest.mark.slow
def test_any_generator_is_asked_as_written(tmp_path):
    (tmp_path / "drawings/3").mkdir(parents=True)
    image = numlib.make_dataset("scattered", 1, [4], side=64).images[0]
    Image.fromarray(17 * image).save("drawings/3/a.png")
    function, folder = examples("generators.md")
    exec(function, names := {})
    assert numlib.score_give_n(names["trials"]).subjects["level"].tolist() == [3]
    exec(folder, names)
    assert names["trials"].table[["asked", "generated"]].to_numpy().tolist() == [[3, 4]]


@pytest.mark.slow
def test_participants_are_scored_as_written():
    trials = pd.DataFrame([(10, 12), (30, 20), (8, 24), (16, 14)] * 50, columns=["n1", "n2"])
    numlib.simulate_comparison(trials, 8, weber=0.2).to_csv("choices.csv", index=False)
    assert run("comparison.md")["scores"].pooled["value"]["weber"] == pytest.approx(0.2, abs=0.04)


@pytest.mark.slow
def test_a_function_and_a_downloaded_model_are_scored_as_written(monkeypatch):
    def ink(pictures):  # stands in for the download
        return np.log([[np.sum(each) * rng.lognormal(0, 0.1)] for each in pictures])

    rng = np.random.default_rng(0)
    monkeypatch.setattr(photos, "encoder", lambda *_, **__: ink)
    names = run("scorecard.md")
    assert names["card"].table["value"]["small numbers"] == 1 and Path("card.png").exists()
    weights = numlib.score_comparison(names["choices"]).pooled["value"]
    assert weights["size"] == pytest.approx(weights["number"], rel=0.3)
    said = numlib.estimate(names["observer"], 52)
    assert numlib.score_estimation(said).pooled["value"]["ratio"] == pytest.approx(1, abs=0.2)
