"""Where the book's sources are, and a copy of them for a user to edit."""

import contextlib
import json
import re
from collections.abc import Sequence
from pathlib import Path

from numlib.files.outputs import write_atomically
from numlib.lab.excerpts import excerpt

PACKAGE = Path(__file__).parents[1]
# A wheel carries the book inside the package; a checkout keeps it alongside.
BOOK = PACKAGE / "book" if (PACKAGE / "book").is_dir() else PACKAGE.parent / "book"
NUMBOOK = BOOK / "numbook" if (BOOK / "numbook").is_dir() else PACKAGE.parent / "numbook"
SOURCES = ("*.ipynb", "*.yml", "*.md", "manual/*.md", "_static/*.css", "_static/live/*")
COLAB = """
repository: {{url: "{}", branch: colab}}
launch_buttons: {{colab_url: "https://colab.research.google.com"}}
"""
INSTALL = """import sys

if "google.colab" in sys.modules:
    %pip install --quiet git+{}"""


def contents(package: Path) -> dict[str, Path]:
    """A package's files by name, without the chapters, caches, or what editors leave behind."""
    files = {p.relative_to(package).as_posix(): p for p in package.rglob("*") if p.is_file()}
    litter = re.compile(r"^book/|(^|/)(\.|__pycache__/)|[~#]$")
    return {name: path for name, path in files.items() if not litter.search(name)}


def own_numbook(*folders: Path) -> Path | None:
    """The user's copy of numbook, in the first of these folders that has one."""
    copies = (folder / "numbook" for folder in folders if folder != BOOK)
    return next((copy for copy in copies if (copy / "__init__.py").is_file()), None)


def _code(notebook: Path) -> list[str] | None:
    with contextlib.suppress(KeyError, TypeError, ValueError):
        cells = json.loads(notebook.read_bytes())["cells"]
        return ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]
    return None


def find(notebook: str | Path) -> Path:
    """The file of a chapter, given by name, or of the user's own notebook."""
    chapters = {path.stem: path for path in sorted(BOOK.glob("*.ipynb"))}
    path = Path(notebook).expanduser()
    if isinstance(notebook, str) and notebook in chapters:
        for own in (path, path.with_suffix(".ipynb")):
            # A copy of a chapter that nobody has edited gives the same results.
            if own.is_file() and _code(own) not in (None, _code(chapters[notebook])):
                raise ValueError(
                    f"'{notebook}' is a chapter, and {own} here is another notebook. Write "
                    f"'./{own}' for yours, or '{chapters[notebook]}' for the chapter."
                )
        path = chapters[notebook]
    if not path.is_file():
        raise FileNotFoundError(
            f"'{notebook}' is not a notebook file, and the chapters are {', '.join(chapters)}."
        )
    return path.resolve()


def address(repository: str) -> str:
    """A repository on GitHub, the only host that Colab opens. It goes into code, so be strict."""
    found = re.fullmatch(
        r"(https://github\.com/[\w-]+/[\w.-]+?)(\.git)?/?", repository.strip(), re.A
    )
    if not found:
        raise ValueError(
            f"The repository must be https://github.com/OWNER/NAME, not {repository!r}."
        )
    return found[1]


def _edited(notebook: bytes, solutions: bool, repository: str | None) -> bytes:
    content = json.loads(notebook)
    content["cells"] = [
        c for c in content["cells"] if solutions or "solution" not in c["metadata"].get("tags", [])
    ]
    if repository:
        cell: dict[str, object] = {
            "cell_type": "code",
            "id": "install",
            "execution_count": None,
            "outputs": [],
        }
        cell |= {"metadata": {"tags": ["remove-cell"]}, "source": INSTALL.format(repository)}
        content["cells"].insert(1, cell)  # under the title
    return (json.dumps(content, indent=1, ensure_ascii=False) + "\n").encode()


def copy_book(
    folder: Path, solutions: bool = True, repository: str | None = None, only: Sequence[str] = ()
) -> tuple[list[Path], list[Path]]:
    """Copy what `folder` lacks. Returns the files written, and those kept though they differ."""
    repository = None if repository is None else address(repository)
    sources = {p.relative_to(BOOK).as_posix(): p for each in SOURCES for p in BOOK.glob(each)}
    sources |= {f"numbook/{name}": path for name, path in contents(NUMBOOK).items()}
    files = {name: path.read_bytes() for name, path in sorted(sources.items())}
    written, kept = [], []
    for name, content in (excerpt(files, only, BOOK) if only else files).items():
        target = folder / name
        if name.endswith(".ipynb") and (repository or only or not solutions):
            content = _edited(content, solutions, repository)
        elif name == "_config.yml" and repository:
            content += COLAB.format(repository).encode()
        if not (target.exists() or target.is_symlink()):
            write_atomically(target, content)
            written.append(target)
        elif not target.is_file() or target.read_bytes() != content:
            kept.append(target)
    return written, kept
