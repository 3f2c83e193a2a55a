import os
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import nbformat
import numpy as np
import pytest

import numlib
from numlib import version

BODY = """
import os, pathlib, time
folder = pathlib.Path(output_dir)
with (folder / "starts").open("a") as log:
    log.write("+")
if x == -1:
    raise ValueError("x is negative")
if x == -2:
    os._exit(1)
if x == 99 and (folder / "starts").read_text() == "+":
    time.sleep(600)
threads = os.environ.get("OMP_NUM_THREADS")
(folder / "results.csv").write_text(f"metric,value\\nproduct,{x * n}\\nthreads,{threads or 0}")
"""


def write_notebook(path, body=BODY):
    defaults = "x = 0\nn = 1.0\nsizes = [1]\nmodel = 'none'\noutput_dir = None"
    cells = [nbformat.v4.new_code_cell(source) for source in (defaults, body)]
    cells[0].metadata.tags = ["parameters"]
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": kernel}), path)


@pytest.fixture
def notebook(tmp_path):
    write_notebook(tmp_path / "my {own} study.ipynb")
    return tmp_path / "my {own} study.ipynb"


def starts(table):
    return [len((Path(folder) / "starts").read_bytes()) for folder in table["folder"].unique()]


def test_a_grid_gives_one_tidy_table(notebook, tmp_path, capsys):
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


def test_a_finished_run_is_skipped_until_something_changes(notebook, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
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


def test_failed_and_killed_runs_are_reported_and_tried_again(notebook, tmp_path):
    with pytest.warns(UserWarning, match=r"2 of 3 runs failed:\n{'x': -1}: ValueError: x is neg"):
        table = numlib.sweep(notebook, {"x": [-1, -2, 5]}, tmp_path / "out")
    assert table["status"].tolist() == ["failed", "failed", "finished", "finished"]
    assert "DeadKernelError" in table["error"][1] and table["value"][2] == 5
    with pytest.warns(UserWarning, match="1 of 2"):
        assert starts(numlib.sweep(notebook, [{"x": -1}, {"x": 5}], tmp_path / "out")) == [2, 1]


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
