"""What JupyterLab lacks beside the built book: captions, closed solutions, and checks on edits."""

import ast
import contextlib
import difflib
import dis
import json
import os
import re
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from types import CodeType
from typing import Any

from IPython.core.getipython import get_ipython
from IPython.display import Markdown, display

from numlib.lab.parameters import assignments

COMMON = {"seed", "samples", "device", "output_dir", "figure_format"}  # `begin` reads these
COUNTS = r"\w*budget|samples|trials|runs|steps|repeats|dimensions"
CLOSED = "To see the solution, click its grey line, then run it."


def _running() -> dict[str, Any]:
    """The running cell's metadata, which JupyterLab sends with its code."""
    shell: Any = get_ipython()
    return shell.kernel.get_parent().get("metadata", {})


def _saved_cells() -> list[dict[str, Any]]:
    """The notebook's code cells as last saved. A kernel is not told of a new name, so look."""
    if not (named := os.environ.get("JPY_SESSION_NAME")):
        return []
    for path in [Path(named), *sorted(Path(named).parent.glob("*.ipynb"))]:
        with contextlib.suppress(KeyError, OSError, ValueError):
            cells = [c for c in json.loads(path.read_bytes())["cells"] if c["cell_type"] == "code"]
            if path == Path(named) or _running()["cellId"] in (cell["id"] for cell in cells):
                return [cell | {"source": "".join(cell["source"])} for cell in cells]
    return []


def _uses(code: CodeType) -> Iterator[tuple[str, bool]]:
    """Each use of a global name, in order, and whether it is read."""
    for step in dis.get_instructions(code):
        if isinstance(step.argval, CodeType):
            yield from _uses(step.argval)
        elif re.fullmatch("(LOAD|STORE)_(NAME|GLOBAL)", step.opname):
            yield step.argval, step.opname.startswith("LOAD")


def inputs(cells: Iterable[str]) -> set[str]:
    """The names that some cells read before they set them. Only these can be parameters."""
    read_first: dict[str, bool] = {}
    for source in cells:
        with contextlib.suppress(SyntaxError):  # a magic, or a cell that is half written
            for name, read in _uses(compile(source, "cell", "exec")):
                read_first.setdefault(name, read)
    return COMMON | {name for name, read in read_first.items() if read}


def check_edits(source: str, rest: Iterable[str]) -> None:
    """Stop at a slip in the parameters cell that Python would let pass. `rest` is the others."""
    for node in ast.parse(source).body:
        typed = ast.get_source_segment(source, node) or ""
        if found := re.fullmatch(r"(\w+)\s*=\s*(\d{1,3}(,\d{3})+)", typed):
            fix = found[2].replace(",", "_")
            raise ValueError(f"Parameter {found[1]}: write {fix}, without commas.")
    known = inputs(rest)
    for name, value in assignments(source).items():
        if name not in known:
            unused = f"No other saved cell uses the parameter {name!r}."
            for hint in difflib.get_close_matches(name, known, 1, 0.7):
                raise ValueError(f"{unused} Did you mean {hint!r}?")
            print(unused, file=sys.stderr)
        if isinstance(value, float) and re.fullmatch(COUNTS, name):
            raise ValueError(f"Parameter {name}: write a whole number, such as 40 or 40_000.")
        if isinstance(value, str) and re.fullmatch("(?i)true|false|yes|no|on|off", value):
            raise ValueError(f"Parameter {name}: write True or False, without quotes.")


def _keep_closed(lines: list[str]) -> list[str]:
    """Run All would otherwise print each answer below its exercise."""
    cell = _running() if "".join(lines).startswith("# Solution") else {}
    return [f"print({CLOSED!r})\n"] if cell.get("jupyter", {}).get("source_hidden") else lines


class Companion:
    """Follows the cells that a person runs."""

    def __init__(self) -> None:
        self.edited: str | None = None  # the parameters cell, as it was last run
        self.drew = False

    def check(self, previous: str = "") -> None:
        cells = _saved_cells()
        for own in [c for c in cells if "parameters" in c["metadata"].get("tags", [])][:1]:
            with contextlib.suppress(SyntaxError):
                if assignments(previous).keys() & assignments(own["source"]).keys():
                    self.edited = previous
            check_edits(self.edited or own["source"], (c["source"] for c in cells if c is not own))

    def displayed(self, message: dict[str, Any]) -> dict[str, Any]:
        self.drew = True
        return message

    def before(self, _: object) -> None:
        self.drew = False

    def after(self, result: Any) -> None:
        if not (result and result.success):
            return
        cell = _running()
        figure = cell.get("mystnb", {}).get("figure", {})
        returned = result.result is not None and not getattr(result.result, "empty", False)
        if "caption" in figure and (self.drew or returned):
            display(Markdown(f'<span id="{figure.get("name", "")}"></span>{figure["caption"]}'))
        if "parameters" in cell.get("tags", []):
            self.edited = result.info.raw_cell
            try:
                self.check()
            except ValueError as slip:  # too late to stop this cell; `begin` stops the next
                print(slip, file=sys.stderr)


_companion = Companion()


def accompany(history: list[str]) -> None:
    """Check the parameters as a person last ran them, and follow the cells from here on."""
    shell: Any = get_ipython()
    if _keep_closed in shell.input_transformers_cleanup:
        return _companion.check()
    shell.input_transformers_cleanup.append(_keep_closed)
    shell.display_pub.register_hook(_companion.displayed)
    shell.events.register("pre_run_cell", _companion.before)
    shell.events.register("post_run_cell", _companion.after)
    # The parameters ran before anyone was watching, and may have been edited and not saved.
    _companion.check("".join(history[-2:-1]))
