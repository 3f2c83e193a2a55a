"""Where the book's sources are, and a copy of them for a user to edit."""

import json
from pathlib import Path

PACKAGE = Path(__file__).parents[1]
# A wheel carries the book inside the package; a checkout keeps it alongside.
BOOK = PACKAGE / "book" if (PACKAGE / "book").is_dir() else PACKAGE.parent / "book"
SOURCES = ("*.ipynb", "*.yml", "*.md", "*.bib", "manual/*.md", "_static/*.css", "_static/live/*")


def find(notebook: str | Path) -> Path:
    """The file of a chapter, given by name, or of the user's own notebook."""
    chapters = {path.stem: path for path in sorted(BOOK.glob("*.ipynb"))}
    path = chapters.get(str(notebook), Path(notebook).expanduser())
    if not path.is_file():
        raise FileNotFoundError(
            f"'{notebook}' is not a notebook file, and the chapters are {', '.join(chapters)}."
        )
    return path.resolve()


def _without_solutions(notebook: bytes) -> bytes:
    """Each solution becomes an empty cell, for the student's own."""
    content = json.loads(notebook)
    for cell in content["cells"]:
        if "solution" in cell["metadata"].get("tags", []):
            cell |= {"source": [], "metadata": {}, "outputs": []}
    return (json.dumps(content, indent=1, ensure_ascii=False) + "\n").encode()


def copy_book(folder: Path, solutions: bool = True) -> tuple[list[Path], list[Path]]:
    """Copy what `folder` lacks. Returns the files written, and those kept though they differ."""
    written, kept = [], []
    for source in sorted(path for pattern in SOURCES for path in BOOK.glob(pattern)):
        target = folder / source.relative_to(BOOK)
        target.parent.mkdir(parents=True, exist_ok=True)
        content = source.read_bytes()
        if source.suffix == ".ipynb" and not solutions:
            content = _without_solutions(content)
        try:
            with target.open("xb") as copy:
                copy.write(content)
            written.append(target)
        except FileExistsError:
            if not target.is_file() or target.read_bytes() != content:
                kept.append(target)
    return written, kept
