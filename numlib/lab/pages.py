"""The book's Sphinx extension: it reruns chapters, makes citations and fills the gallery."""

import re
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx

from numlib.lab.hashes import hash_library

GALLERY = "gallery"
CITATION = re.compile(r"\[(\(?)[^][]+\]\(bibliography\.md#(\w+\d{4}[\w,]*)\)")


def _cite(app: Sphinx, name: str, source: list[str]) -> None:
    """Chapters cite by plain links, which JupyterLab can show. On a page, BibTeX writes them."""
    source[0] = CITATION.sub(lambda m: f"{{cite:{'p' if m[1] else 't'}}}`{m[2]}`", source[0])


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


def setup(app: Sphinx) -> dict[str, Any]:
    # Sphinx reads every page again, and so runs every chapter, when this value changes.
    app.add_config_value("numlib_hash", hash_library(), "env")
    app.connect("env-updated", lambda _, env: [GALLERY] * (GALLERY in env.found_docs))
    app.connect("source-read", _cite)
    app.connect("doctree-resolved", _fill_gallery)
    return {"parallel_read_safe": True}
