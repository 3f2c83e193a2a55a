import errno
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path
from types import SimpleNamespace

import nbformat
import pytest
from nbclient import NotebookClient
from sphinx.util.parallel import make_chunks

import numlib
from numbook import pages
from numlib.__main__ import main

ROOT = Path(__file__).parents[1]


def files(folder):
    made = {"__pycache__", "_build", ".ipynb_checkpoints", ".DS_Store", ".training"}
    found = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return {path.as_posix() for path in found if not made & set(path.parts)}


def write_notebook(path, *cells, kernel="python3"):
    cells = [nbformat.v4.new_code_cell(cell) if isinstance(cell, str) else cell for cell in cells]
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_markdown_cell("# Mine"), *cells])
    notebook.metadata.kernelspec = {"name": kernel, "display_name": "Python"}
    nbformat.write(notebook, path)


def edit(path, old, new):
    text = path.read_text("utf-8")
    assert old in text
    path.write_text(text.replace(old, new), "utf-8")


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """A wheel, and the Python of an environment that has it in place of the checkout."""
    source, home = tmp_path_factory.mktemp("source"), tmp_path_factory.mktemp("environment")
    for folder in ("numlib", "book"):
        shutil.copytree(ROOT / folder, source / folder, ignore=shutil.ignore_patterns("_build"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    build = "import setuptools.build_meta as backend; backend.build_wheel('dist')"
    subprocess.run([sys.executable, "-c", build], cwd=source, check=True, capture_output=True)
    (wheel,) = source.glob("dist/*.whl")
    venv.create(home, symlinks=os.name != "nt")
    paths = sysconfig.get_paths("venv", {"base": home, "platbase": home})
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(paths["purelib"])
    Path(paths["purelib"], "dependencies.pth").write_text(sysconfig.get_path("purelib"), "utf-8")
    return wheel, shutil.which("python", path=paths["scripts"])


@pytest.mark.slow
def test_the_wheel_is_small_and_holds_each_file_once(installed):
    wheel, _ = installed
    with zipfile.ZipFile(wheel) as archive:
        held = {name for name in archive.namelist() if ".dist-info/" not in name}
    book = {n if n.startswith("numbook/") else f"numlib/book/{n}" for n in files(ROOT / "book")}
    assert held == book | {f"numlib/{name}" for name in files(ROOT / "numlib")}
    assert wheel.stat().st_size < 25e6


@pytest.mark.slow
def test_a_copy_from_the_wheel_shows_each_edit_and_reruns_no_more(installed, tmp_path):
    book = tmp_path / "my book"

    def command(*words):
        subprocess.run([installed[1], "-m", "numlib", *words], cwd=tmp_path, check=True)

    def build():
        command("jupyter-book", "build", book, "-W")
        return (book / "runs").read_text("utf-8"), (book / "_build/html/a.html").read_text("utf-8")

    command("init", book, "--repository", "https://github.com/lab/num.lib.git")
    assert files(book) == files(ROOT / "book")
    (book / "_toc.yml").write_bytes(b"format: jb-book\nroot: a\nchapters: [{file: b}]\n")
    write_notebook(
        book / "a.ipynb", "open('runs', 'a').write('a')", "import numbook\nnumbook.DATA.name"
    )
    install = nbformat.read(book / "pca.ipynb", 4).cells[1]
    widget = "import ipywidgets\nopen('runs', 'a').write('b')\nipywidgets.IntSlider(3)"
    write_notebook(book / "b.ipynb", install, widget, kernel="conda-env-class")
    runs, page = build()
    assert runs == "ab" and "'data'" in page
    page = (book / "_build/html/b.html").read_text("utf-8")
    assert "colab.research.google.com/github/lab/num.lib/blob/colab/b.ipynb" in page
    assert "pip" not in page
    assert re.search(r"<pre>(<span></span>)?IntSlider\(value=3\)", page)
    assert not re.search(r'<script[^>]* src="(https?:)?//', page)

    edit(book / "b.ipynb", "# Mine", "# Edited")
    assert build()[0] == "abb"

    edit(book / "numbook/__init__.py", '/ "data"', '/ "my own data"')
    edit(
        book / "numbook/pages.py",
        "    return {",
        "    app.config.html_title = 'Ours'\n    return {",
    )
    runs, page = build()
    assert runs == "abbab" and "my own data" in page and "Ours</title>" in page


@pytest.mark.slow
def test_a_sweep_from_anywhere_uses_the_copy_and_notices_an_edit(tmp_path, monkeypatch):
    book, source = tmp_path / "book", "DATA ="
    main(["init", str(book)])
    parameters = nbformat.v4.new_code_cell("output_dir = None", metadata={"tags": ["parameters"]})
    body = """
import numbook, pathlib
pathlib.Path(output_dir, "results.csv").write_text(f"value\\n{numbook.X}")"""
    write_notebook(book / "mine.ipynb", parameters, body)

    def sweep(cwd):
        monkeypatch.chdir(cwd)
        return numlib.sweep(book / "mine.ipynb", {}, tmp_path / "out")["value"].item()

    edit(book / "numbook/__init__.py", source, f"X = 1\n{source}")
    assert sweep(tmp_path) == sweep(book) == 1 and len(list((tmp_path / "out").iterdir())) == 1
    edit(book / "numbook/__init__.py", "X = 1", "X = 22")
    with pytest.warns(UserWarning, match="out of date"):
        assert sweep(book) == 22


def test_chapters_share_the_cores_and_each_runs_once(monkeypatch):
    chapters, others = [f"chapter {i}" for i in range(22)], [f"page {i}" for i in range(16)]
    env = SimpleNamespace(doc2path=lambda name: name + (".ipynb" if name in chapters else ".md"))
    for cores, workers in [(1, 0), (2, 2), (3, 3), (16, 4)]:
        monkeypatch.setenv("OMP_NUM_THREADS", str(cores))
        monkeypatch.setattr("torch.get_num_threads", lambda cores=cores: cores)
        monkeypatch.setattr(pages, "FORKS", True)
        monkeypatch.setattr(NotebookClient, "create_kernel_manager", None)  # to have it restored
        app = SimpleNamespace(config=SimpleNamespace(numlib_workers=4), extensions={}, parallel=0)
        pages._share_cores(app, env, names := chapters + others)
        assert sorted(names) == sorted(chapters + others) and app.parallel == workers
        assert int(os.environ["OMP_NUM_THREADS"]) * max(workers, 1) == cores
        if workers:
            loads = [len(set(run) & set(chapters)) for run in make_chunks(names, workers)[:workers]]
            assert sum(loads) == 22 and max(loads) - min(loads) <= 1


@pytest.mark.slow
@pytest.mark.skipif(not pages.FORKS or os.cpu_count() < 2, reason="chapters take turns here")
def test_the_printed_command_builds_in_parallel_and_without_ports(tmp_path, capsys):
    folder = tmp_path / """the "A" class's $TERM"""
    folder.mkdir()
    source = (
        "import ipykernel\nassert ipykernel.get_connection_info(unpack=True)['transport'] == 'ipc'"
    )
    for name in "ab":
        write_notebook(folder / f"{name}.ipynb", source)
    for name in "cdef":  # Sphinx reads fewer than six pages in turn
        (folder / f"{name}.md").write_bytes(b"# Page")
    listed = ", ".join(f"{{file: {name}}}" for name in "bcdef")
    (folder / "_toc.yml").write_text(f"format: jb-book\nroot: a\nchapters: [{listed}]\n", "utf-8")
    main(["init", str(folder)])
    (tmp_path / "jupyter-book").write_bytes(b"#!/bin/sh\n")  # as version 2 treats our book
    (tmp_path / "jupyter-book").chmod(0o755)
    env = os.environ | {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    env |= dict.fromkeys(["OMP_NUM_THREADS", "MKL_NUM_THREADS"], "2")  # Dask leaves both at 1
    subprocess.run(capsys.readouterr().out.split("with: ")[1], shell=True, env=env, check=True)
    assert (folder / "_build/html/b.html").exists()


def test_init_finishes_after_a_full_disk(tmp_path, monkeypatch, capsys):
    def fsync(file):
        if os.fstat(file).st_size > 30_000:
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(os, "fsync", fsync)
        main(["init", str(tmp_path)])
    assert "No space" in capsys.readouterr().err and files(tmp_path) < files(ROOT / "book")
    main(["init", str(tmp_path)])
    assert "differs" not in capsys.readouterr().out and files(tmp_path) == files(ROOT / "book")


def test_init_can_leave_out_the_solutions(tmp_path, capsys):
    for _ in range(2):
        main(["init", str(tmp_path), "--no-solutions"])
    assert "differs" not in capsys.readouterr().out
    for path in (ROOT / "book").glob("*.ipynb"):
        whole, bare = (nbformat.read(each, 4).cells for each in (path, tmp_path / path.name))
        assert bare == [cell for cell in whole if not cell.source.startswith("# Solution")]


def test_some_chapters_make_a_book_with_no_dead_link(tmp_path):
    main(["init", str(tmp_path), "--chapters", "pca, Primer.ipynb", "pca", "--no-solutions"])
    notebooks = {path.stem: nbformat.read(path, 4).cells for path in tmp_path.glob("*.ipynb")}
    listed = re.findall(r"(?:root|file): (\S+)", (tmp_path / "_toc.yml").read_text("utf-8"))
    written = [name for name in files(tmp_path) if re.search(r"^(?!numbook).*(md|ipynb)$", name)]
    assert sorted(listed) == sorted(name.rpartition(".")[0] for name in written)
    assert listed[:3] == ["index", "pca", "primer"] and set(notebooks) == set(listed[:3])
    assert re.findall(r"(\w+)\.ipynb", notebooks["index"][0].source) == ["pca", "primer"]
    last = [notebooks[name][-1].source for name in listed[:3]]
    assert [re.findall(r"^Next.*\((\w+)", text) for text in last] == [["pca"], ["primer"], []]
    for page in map(tmp_path.joinpath, written):
        for file in re.findall(r"\]\(([\w./-]+\.(?:md|ipynb))", page.read_text("utf-8")):
            assert (page.parent / file).exists(), (page, file)
    glossary = [(at / "glossary.md").read_text("utf-8") for at in (tmp_path, ROOT / "book")]
    assert len({re.sub(r"\[|\]\(.*?\)", "", text) for text in glossary}) == 1  # no word is lost


def test_each_class_for_lecturers_has_its_chapters_and_takes_two_hours():
    classes = re.split(r"## \d\. ", (ROOT / "book/teaching.md").read_text("utf-8"))[1:]
    assert len(classes) == 3
    for plan in classes:
        rows = re.findall(r"^\| (\d+) (.*)", plan, re.M)
        assert sum(int(minutes) for minutes, _ in rows) == 120
        chosen = re.findall(r"--chapters (\S+)", plan)[0].split(",")
        assert set(chosen) == set(re.findall(r"\(([\w-]+)\.ipynb", str(rows)))


@pytest.mark.parametrize("typed", ["primer,comparsion", "", "../primer", "glossary"])
def test_an_unknown_chapter_writes_nothing(typed, tmp_path, capsys):
    with pytest.raises(SystemExit):
        main(["init", str(tmp_path), "--chapters", typed])
    assert "chapters are architectures" in capsys.readouterr().err and not files(tmp_path)


def test_an_address_gives_each_chapter_an_install_cell(tmp_path):
    main(["init", str(tmp_path), "--repository", "https://github.com/lab/num.lib.git"])
    title, install, *rest = nbformat.read(tmp_path / "pca.ipynb", 4).cells
    assert install.source.endswith("git+https://github.com/lab/num.lib")
    assert [title, *rest] == nbformat.read(ROOT / "book/pca.ipynb", 4).cells


@pytest.mark.parametrize(
    "typed", ["", "lab/numlib", "https://github.com/a/b; ls", "http://a.b/c/d"]
)
def test_an_address_that_is_not_a_repository_writes_nothing(typed, tmp_path, capsys):
    with pytest.raises(SystemExit):
        main(["init", str(tmp_path), "--repository", typed])
    assert "github.com/OWNER/NAME" in capsys.readouterr().err and not files(tmp_path)


def test_init_never_overwrites(tmp_path, capsys):
    (tmp_path / "data.ipynb").write_bytes(b"my work")
    main(["init", str(tmp_path)])
    assert (tmp_path / "data.ipynb").read_bytes() == b"my work"
    assert (tmp_path / "generation.ipynb").exists()
    assert "data.ipynb, which differs" in capsys.readouterr().out
    with pytest.raises(SystemExit):
        main(["init", str(tmp_path / "data.ipynb")])
    assert "cannot write the book" in capsys.readouterr().err
