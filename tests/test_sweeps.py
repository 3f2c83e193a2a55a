import os
import shutil
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import nbformat
import numpy as np
import pandas as pd
import pytest

import numlib
from numlib import version
from numlib.lab import chapters, job
from numlib.lab.report import Report

pytestmark = pytest.mark.filterwarnings("ignore:Finished runs were out of date")

BODY = """
import os, pathlib, time
folder = pathlib.Path(output_dir)
with (folder / "starts").open("a") as log:
    log.write("+")
if x == -1:
    raise ValueError("x is negative")
if x == -2:
    os._exit(1)
if x == -3:
    %timit 1
if x == 99 and (folder / "starts").read_text() == "+":
    time.sleep(600)
threads = os.environ.get("OMP_NUM_THREADS")
(folder / "results.csv").write_text(f"metric,value\\nproduct,{x * n}\\nthreads,{threads or 0}")
"""


def write_notebook(path, body=BODY):
    defaults = "x = 0\nn = 1.0\nsizes = [1]\nmodel = 'none'\noutput_dir = None"
    cells = [nbformat.v4.new_code_cell(source) for source in (defaults, body)]
    cells[0].metadata.tags = ["parameters"]
    kernel = {"name": "conda-env-of-another-machine", "display_name": "Class"}
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": kernel}), path)


@pytest.fixture(autouse=True)
def small_packages(tmp_path, monkeypatch):
    """Spares hashing every shipped file for each sweep."""
    monkeypatch.setattr(chapters, "PACKAGE", tmp_path / "numlib")
    monkeypatch.setattr(chapters, "NUMBOOK", tmp_path / "installed" / "numbook")


@pytest.fixture
def notebook(tmp_path):
    write_notebook(tmp_path / "my {own} study.ipynb")
    return tmp_path / "my {own} study.ipynb"


def starts(table):
    return [len((Path(folder) / "starts").read_bytes()) for folder in table["folder"].unique()]


@pytest.fixture
def stand_in(monkeypatch):
    """Spares a kernel: run x writes `stand_in[x]` as its results, and fails if there is none."""
    results = {}

    def run(work):
        with (work.folder / "starts").open("ab") as log:
            log.write(b"+")
        (work.folder / "notebook.ipynb").write_bytes(b"")
        result = results.get(next(iter(work.parameters.values())))
        if result is KeyboardInterrupt:
            raise result
        (work.folder / "results.csv").write_bytes(result or b"")
        return "ValueError: no" if result is None else None

    monkeypatch.setattr(job, "_run_notebook", run)
    return results


@pytest.mark.slow
def test_a_grid_gives_one_tidy_table(notebook, tmp_path, capsys, warm_kernels):
    grid = {"x": np.array([2, 3]), "n": "1e1", "sizes": [range(2)]}
    with ThreadPoolExecutor(2) as pool:
        table = numlib.sweep(notebook, grid, tmp_path / "out", pool, threads=3)
    assert table[["x", "n", "sizes", "metric", "value"]].to_numpy().tolist() == [
        [2, 10, (0, 1), "product", 20],
        [2, 10, (0, 1), "threads", 3],
        [3, 10, (0, 1), "product", 30],
        [3, 10, (0, 1), "threads", 3],
    ]
    executed = nbformat.read(Path(table["folder"][0]) / "notebook.ipynb", as_version=4)
    assert "x = 2" in executed.cells[1].source
    assert "2/2" in capsys.readouterr().err


def test_a_finished_run_is_skipped_until_something_changes(
    notebook, tmp_path, monkeypatch, stand_in
):
    monkeypatch.chdir(tmp_path)
    stand_in["model"] = b""
    Path("model").write_bytes(b"first")

    def run():
        return starts(numlib.sweep(notebook, {"model": ["model"]}, "out"))

    assert run() == run() == [1]
    Path("model").write_bytes(b"other")
    assert run() == run() == [2]
    write_notebook(notebook, BODY + "# edited")
    assert run() == [3]
    monkeypatch.setattr(version, "__version__", "99")
    assert run() == run() == [4]

    def edit(name, content):
        Path("numlib", name).parent.mkdir(parents=True, exist_ok=True)
        Path("numlib", name).write_bytes(content)
        return run()

    assert edit("models/transformer.py", b"relu") == [5]
    assert edit("models/transformer.py", b"gelu") == edit("models/transformer.py", b"gelu") == [6]
    assert edit("pretrained/models/odd.safetensors", b"") == [7]
    for name in ("models/__pycache__/a.nbi", "models/.a.py.swp", "a.py~", "book/pca.ipynb"):
        assert edit(name, b"") == [7]
    assert len(list(Path("out").iterdir())) == 7


def test_every_repeat_keeps_all_that_the_last_run_wrote(notebook, tmp_path, stand_in):
    def run(value):
        stand_in[1] = b"value\n%d\n" % value
        write_notebook(notebook, f"# {value}")
        folder = numlib.sweep(notebook, {"x": 1}, tmp_path / "out")["folder"][0]
        (folder / "model.safetensors").write_bytes(b"%d" % value)
        return folder

    folder, copies = run(0), []
    (folder / "notebook.ipynb").unlink()  # to save room, which must not cost the results
    for value in (1, 2, 3):
        with pytest.warns(UserWarning, match="earlier results are kept in") as said:
            run(value)
        copies += str(said[0].message).splitlines()[1:]
    assert len(copies) == 3
    for value, copy in enumerate(map(Path, copies)):
        assert (copy / "results.csv").read_bytes() == b"value\n%d\n" % value
        assert (copy / "model.safetensors").read_bytes() == b"%d" % value


@pytest.mark.parametrize("error", [None, "ValueError: no"])
def test_a_chapter_runs_again_in_a_folder_without_records(error, notebook, tmp_path, monkeypatch):
    def earlier_release(work):
        (work.folder / "trials.csv").write_bytes(b"old")
        return error

    def chapter(work):
        Report(work.folder, name="mine").keep(pd.DataFrame({"new": [1]}))

    for run in (earlier_release, chapter):
        monkeypatch.setattr(job, "_run_notebook", run)
        write_notebook(notebook, f"# {run.__name__}")
        with warnings.catch_warnings(action="ignore"):
            folder = numlib.sweep(notebook, {"x": 1}, tmp_path / "out")["folder"][0]
    assert list(pd.read_csv(folder / "trials.csv")) == ["new"]
    assert error or Path(f"{folder}.previous/trials.csv").read_bytes() == b"old"


def test_a_shipped_name_hides_no_file(notebook, tmp_path, monkeypatch, stand_in):
    monkeypatch.chdir(tmp_path)
    stand_in["odd"] = b""
    for repeats in (1, 2):
        Path("odd").write_bytes(b"+" * repeats)
        assert starts(numlib.sweep(notebook, {"model": "odd"}, "out")) == [repeats]
    shipped = chapters.find("pca")
    shutil.copy(shipped, "pca.ipynb")
    assert chapters.find("pca") == shipped
    for name in ("pca.ipynb", "pca"):
        write_notebook(name)
        with pytest.raises(ValueError, match=f"Write './{name}' for yours"):
            chapters.find("pca")
        assert chapters.find(f"./{name}") == Path(name).resolve()


def test_results_come_back_as_written(notebook, tmp_path, stand_in):
    head = b"subject,error,status,folder,result_error,n,ok,country,id,pair\n"
    stand_in[1] = head + b"007,0.30000000000000004,good,a,1,5,True,NA,9007199254740993,1_2\n"
    stand_in[2] = head + b"12,1e-05,bad,b,2,6,False,None,,3_4\n"
    stand_in.update({3: b"", 4: b"\n", 5: head})
    with pytest.warns(UserWarning, match="1 of 6"):
        table = numlib.sweep(notebook, {"x": [1, 2, 3, 4, 5, 6], "n": 0.5}, tmp_path / "out")
    assert table[:2].drop(columns=["id", "folder"]).to_dict("list") == {
        "x": [1, 2],
        "parameter_n": [0.5, 0.5],
        "subject": ["007", "12"],
        "result_result_error": [0.1 + 0.2, 1e-5],
        "result_status": ["good", "bad"],
        "result_folder": ["a", "b"],
        "result_error": [1, 2],
        "n": [5, 6],
        "ok": [True, False],
        "country": ["NA", "None"],
        "pair": ["1_2", "3_4"],
        "status": ["finished"] * 2,
        "error": [None] * 2,
    }
    assert table["id"][0] == "9007199254740993"  # no float holds it
    assert table["status"][2:].tolist() == ["finished"] * 3 + ["failed"]
    assert table["n"][2:].isna().all() and (table["parameter_n"] == 0.5).all()


def test_a_table_of_numbers_survives_the_trip(notebook, tmp_path, stand_in):
    rng = np.random.default_rng(0)
    value = rng.normal(size=200) * 10.0 ** rng.integers(-30, 30, 200)
    written = pd.DataFrame({"value": value, "count": rng.integers(-(2**62), 2**62, 200)})
    written = written.assign(ok=value > 0, low=np.nan, high=np.inf, condition="1")
    stand_in[1] = written.to_csv(index=False).encode()
    table = numlib.sweep(notebook, {"x": 1}, tmp_path / "out")
    pd.testing.assert_frame_equal(table[list(written)], written, check_exact=True)


@pytest.mark.parametrize("bad", [b"a,b\n1,2,3\n", b'a,b\n"1,2\n', b"a\ncaf\xe9\n"])
def test_unreadable_results_cost_no_other_run(bad, notebook, tmp_path, stand_in):
    stand_in.update({1: bad, 2: b"a\n4\n"})
    with pytest.warns(UserWarning, match="results.csv is not a comma-separated UTF-8 table"):
        table = numlib.sweep(notebook, {"x": [1, 2]}, tmp_path / "out")
    assert table["status"].tolist() == ["failed", "finished"] and table["a"][1] == 4


def test_finished_results_outlive_reruns_that_do_not_finish(notebook, tmp_path, stand_in):
    def run():
        return numlib.sweep(notebook, {"x": 1}, tmp_path / "out")

    stand_in[1] = b"value\n4\n"
    folder = run()["folder"][0]
    write_notebook(notebook, BODY + "# edited")
    stand_in[1] = KeyboardInterrupt
    with pytest.raises(KeyboardInterrupt):
        run()
    del stand_in[1]
    with pytest.warns(UserWarning, match=rf"earlier results are in .*{folder.name}\.previous"):
        assert "value" not in run()
    assert Path(f"{folder}.previous/results.csv").read_bytes() == b"value\n4\n"
    write_notebook(notebook)
    (folder / "notes.txt").write_bytes(b"mine")
    table = run()
    assert Path(f"{folder}.failed/notes.txt").read_bytes() == b"mine"
    assert table["value"].tolist() == [4] and starts(table) == [1]


def test_a_released_folder_outlives_a_failed_rerun(tmp_path, stand_in):
    released = Path(__file__).parent / "released" / "0.1.0"
    runs = shutil.copytree(released / "runs", tmp_path / "runs")
    with pytest.warns(UserWarning, match="2 of 2"):
        numlib.sweep(released / "squares.ipynb", {"k": [2, 3]}, runs)
    for file in released.glob("runs/*/*"):
        assert (runs / f"{file.parent.name}.previous" / file.name).read_bytes() == file.read_bytes()


@pytest.mark.slow
def test_failed_and_killed_runs_are_reported_and_tried_again(notebook, tmp_path, warm_kernels):
    with pytest.warns(UserWarning, match=r"2 of 3 runs failed:\n{'x': -1}: ValueError: x is neg"):
        table = numlib.sweep(notebook, {"x": [-1, -2, 5]}, tmp_path / "out")
    assert table["status"].tolist() == ["failed", "failed", "finished", "finished"]
    assert "DeadKernelError" in table["error"][1] and table["value"][2] == 5
    with pytest.warns(UserWarning, match="2 of 3"):
        table = numlib.sweep(notebook, [{"x": [-1, -3]}, {"x": 5}], tmp_path / "out")
    assert starts(table) == [2, 1, 1]
    assert table["error"][1].startswith("UsageError") and "%timit" in table["error"][1]


@pytest.mark.slow
def test_a_dask_worker_killed_midway_loses_no_run(notebook, tmp_path):
    distributed, psutil = pytest.importorskip("distributed"), pytest.importorskip("psutil")
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with (
        distributed.LocalCluster(host="127.0.0.1", **options) as cluster,
        distributed.Client(cluster) as client,
        ThreadPoolExecutor(1) as background,
    ):
        out = tmp_path / "out"
        running = background.submit(
            numlib.sweep, notebook, {"x": [99, 1]}, out, client.get_executor()
        )
        while not (list(out.glob("*x-99*/starts")) and list(out.glob("*x-1-*/run.json"))):
            assert not running.done(), running.result()
            time.sleep(0.1)
        for pid in client.run(os.getpid).values():
            if kernels := psutil.Process(pid).children():
                for process in (psutil.Process(pid), *kernels):
                    process.kill()
        table = running.result(timeout=300)
    assert table["value"].tolist() == [99, 1, 1, 1]  # each product, and one thread a run
    assert starts(table) == [2, 1]


@pytest.mark.parametrize(
    ("grid", "message"),
    [
        ({"modle": ["a"]}, "Unknown parameter 'modle'. Did you mean 'model'"),
        ({"x": [1, "many"]}, "x must be a whole number, not 'many'"),
        ({"x": []}, "no values for x"),
        ({"sizes": [1, 2]}, r"ambiguous. Write \[\[1, 2\]\]"),
        ({"output_dir": ["a"]}, "cannot be swept"),
        ({"x": range(200), "n": range(200)}, "more than 10,000 runs"),
    ],
)
def test_a_bad_grid_runs_nothing(grid, message, notebook, tmp_path):
    with pytest.raises(ValueError, match=message):
        numlib.sweep(notebook, grid, tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_an_unknown_chapter_lists_the_known(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"chapters are .*generation"):
        numlib.sweep("generaton", {}, tmp_path)
