"""The book's Sphinx extension: it schedules chapters, mends links and fills the gallery."""

import os
import re
import sys
import tempfile
import uuid
from importlib import import_module
from pathlib import Path
from typing import Any

from docutils import nodes
from nbclient import NotebookClient
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.util.parallel import make_chunks
from traitlets.config import Config

from numbook import RESULTS
from numlib.lab.chapters import BOOK, own_numbook
from numlib.lab.excerpts import leading_to
from numlib.lab.hashes import hash_library

GALLERY = "gallery"
# These act only after the pages are read, so are safe in parallel, but they do not say so.
UNDECLARED = {"sphinx-mathjax-offline", "sphinx_multitoc_numbering"}
# Sphinx forks wherever it can, but on macOS that is unsafe once torch has loaded its frameworks.
FORKS = sys.platform == "linux"
_create_kernel_manager = NotebookClient.create_kernel_manager


def _without_ports(client: NotebookClient) -> Any:
    """Kernels that start together can pick the same TCP port, so give each socket files."""
    sockets = f"{tempfile.gettempdir()}/numlib-{uuid.uuid4().hex}"
    client.config = Config({"KernelManager": {"transport": "ipc", "ip": sockets}})
    return _create_kernel_manager(client)


def _share_cores(app: Sphinx, env: BuildEnvironment, names: list[str]) -> None:
    """Run chapters side by side, because much of each can use only one core."""
    chapters = [name for name in names if str(env.doc2path(name)).endswith(".ipynb")]
    for name in UNDECLARED & app.extensions.keys():
        app.extensions[name].parallel_read_safe = True
    safe = all(extension.parallel_read_safe for extension in app.extensions.values())
    if len(chapters) < 2 or len(names) <= 5 or not (safe and FORKS):  # as Sphinx asks
        return
    import torch  # which takes seconds, so not for a small rebuild

    cores = torch.get_num_threads()
    if (workers := min(cores, app.config.numlib_workers, len(chapters))) < 2:
        return
    app.parallel, os.environ["OMP_NUM_THREADS"] = workers, str(cores // workers)
    # MyST-NB has no setting that reaches its kernels.
    NotebookClient.create_kernel_manager = _without_ports  # type: ignore[method-assign,assignment]
    # Sphinx hands out runs of names. Give the first runs, which start at once, the chapters.
    size, rest = len(make_chunks(names, workers)[0]), sorted(set(names) - set(chapters))
    names.clear()
    for hand in (chapters[i::workers] for i in range(workers)):
        room = max(size - len(hand), 0)
        names += hand + rest[:room]
        del rest[:room]
    names += rest


def _after_reading(app: Sphinx, env: BuildEnvironment) -> list[str]:
    app.parallel = 0  # writing is quick
    return [GALLERY] * (GALLERY in env.found_docs)


def _admit_ids(app: Sphinx, page: nodes.document) -> None:
    """Let `file#id` lead to a figure or an HTML id, as in JupyterLab. MyST knows only headings."""
    marked = (raw.astext() for raw in page.findall(nodes.raw))
    slugs = app.env.metadata[app.env.docname].setdefault("myst_slugs", {})
    for name in [*page.ids, *re.findall(r' id="([\w-]+)"', "".join(marked))]:
        slugs.setdefault(name, (0, name, name))
    for section in page.findall(nodes.section):  # JupyterLab keeps a heading's capitals
        title = section[0].astext()
        slugs.setdefault(title.replace(" ", "-"), (0, section["ids"][0], title))


def _unlink(app: Sphinx, page: nodes.document) -> None:
    """A chapter may compute a link to one that `numlib init --chapters` left out."""
    gone = leading_to(p for p in BOOK.glob("*.ipynb") if not Path(app.srcdir, p.name).exists())
    for link in list(page.findall(addnodes.pending_xref)):
        if link["reftype"] == "myst" and not link["refdomain"] and gone(link["reftarget"]):
            link.replace_self(link.children)


def _fill_gallery(app: Sphinx, page: nodes.document, name: str) -> None:
    """Put each figure's picture into the link to it."""
    if name != GALLERY:
        return
    labels = app.env.domaindata["std"]["labels"]
    for link in list(page.findall(nodes.reference)):
        target = link.get("refuri", "").partition("#")[2]
        if target in labels:
            figure = app.env.get_doctree(labels[target][0]).ids[target]
            link.extend(picture.deepcopy() for picture in figure.findall(nodes.image))


def _spare_mathjax(app: Sphinx, name: str, _: str, context: dict[str, Any], page: Any) -> None:
    """Sphinx gives MathJax to each page above one with maths, which holds up the front page."""
    if page and not page.next_node(lambda node: isinstance(node, nodes.math | nodes.math_block)):
        scripts = context["script_files"]
        scripts[:] = [
            each for each in scripts if each.filename != f"_static/{app.config.mathjax_path}"
        ]


def setup(app: Sphinx) -> dict[str, Any]:
    book = Path(app.srcdir)
    if (copy := own_numbook(book)) and not copy.samefile(Path(__file__).parent):
        # Jupyter Book can put a book's folder only last on the path, where its copy would lose.
        sys.path.insert(0, str(book))
        del sys.modules[__name__], sys.modules["numbook"]
        return import_module(__name__).setup(app)
    os.environ[RESULTS] = str(Path(app.outdir).with_name("results"))
    # Sphinx reads every page again, and so runs every chapter, when this value changes.
    app.add_config_value("numlib_hash", hash_library(book), "env")
    app.add_config_value("numlib_workers", 1, "")
    app.connect("env-before-read-docs", _share_cores)
    app.connect("env-updated", _after_reading)
    app.connect("doctree-read", _admit_ids)
    app.connect("doctree-read", _unlink)
    app.connect("doctree-resolved", _fill_gallery)
    app.connect("html-page-context", _spare_mathjax, priority=900)
    return {"parallel_read_safe": True}
