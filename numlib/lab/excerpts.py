"""A book of some of the chapters, in which no link leads to the others."""

import json
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

LINK = re.compile(r"\[([^][]+)\]\(([^()\s]+)\)")
ID = re.compile(r'"name": "([\w-]+)"|\(([\w-]+)\)=')  # of a figure, or of a section
WHOLE = ("gallery.md", "teaching.md")  # these pages are about all the chapters
FRONT = """# How neural networks learn number

These chapters are taken from the book of this name. Each can be read alone.

{}

Each chapter is a notebook. If you have opened one in JupyterLab, first choose *Run, Run All Cells*.
A grey line there is folded code, which a click opens.

There is also a [glossary](glossary.md), a [bibliography](bibliography.md) and a
[manual](manual/install.md)."""


def leading_to(pages: Iterable[Path]) -> Callable[[str], bool]:
    """A test of whether a link's target is one of these pages, or an id on one."""
    places = set()
    for page in pages:
        places |= {page.name, *map("".join, ID.findall(page.read_text("utf-8")))}
    return lambda target: target.removeprefix("../").lstrip("#").partition("#")[0] in places


def _prose(name: str, text: str, *tags: str) -> dict[str, Any]:
    return {"cell_type": "markdown", "id": name, "metadata": {"tags": tags}, "source": text}


def excerpt(files: Mapping[str, bytes], chosen: Sequence[str], book: Path) -> dict[str, bytes]:
    """Those of the book's `files` that the `chosen` chapters need, with these in that order."""
    known = sorted(path.stem for path in book.glob("*.ipynb"))
    names = list(dict.fromkeys(name.lower().removesuffix(".ipynb") for name in chosen))
    for name in names:
        if name not in known:
            raise ValueError(f"There is no chapter {name!r}. The chapters are {', '.join(known)}.")
    order = ["index", *(name for name in names if name != "index")]
    notebooks = {name: json.loads(files[f"{name}.ipynb"]) for name in order}
    titles = (re.findall("# (.*)", "".join(notebooks[n]["cells"][0]["source"]))[0] for n in order)
    links = [f"[{title}]({name}.ipynb)" for title, name in zip(titles, order, strict=True)]
    if "index" not in names:
        listed = "\n".join(f"{i}. {link}" for i, link in enumerate(links[1:], 1))
        notebooks["index"]["cells"] = [_prose("front", FRONT.format(listed))]

    left_out = {*WHOLE, *(f"{name}.ipynb" for name in known if name not in order)}
    kept = {name: content for name, content in files.items() if name not in left_out}
    for i, (name, notebook) in enumerate(notebooks.items()):
        cells = [c for c in notebook["cells"] if not "".join(c["source"]).startswith("Next: ")]
        cells += [_prose("next", f"Next: {link}", "remove-cell") for link in links[i + 1 : i + 2]]
        kept[f"{name}.ipynb"] = json.dumps(notebook | {"cells": cells}, ensure_ascii=False).encode()

    gone = leading_to(book / name for name in left_out)
    for name in filter(re.compile(r"(manual/)?[^/]+\.(md|ipynb)").fullmatch, kept):
        kept[name] = LINK.sub(lambda m: m[1] if gone(m[2]) else m[0], kept[name].decode()).encode()

    parts = {"Chapters": order[1:], "Look it up": ["glossary", "bibliography"]}
    parts["Manual"] = re.findall(r"file: (manual/\S+)", files["_toc.yml"].decode())
    contents = "format: jb-book\nroot: index\nparts:\n"
    for caption, pages in parts.items():
        lines = "".join(f"      - file: {page}\n" for page in pages)
        contents += f"  - caption: {caption}\n    chapters:\n{lines}" if pages else ""
    return kept | {"_toc.yml": contents.encode()}
