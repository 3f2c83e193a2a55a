"""Find and open pictures: whatever Pillow reads, for stimuli and photographs alike."""

from collections import deque
from collections.abc import Iterator
from pathlib import Path

from PIL import Image, ImageOps

MAX_PIXELS = 36_000_000
LITTER = {"thumbs.db", "desktop.ini", "__macosx"}
# Pillow knows these formats by name, but leaves the reading to other programs.
NAMED_ONLY = {"BUFR", "EPS", "GRIB", "HDF5", "IPTC", "MPEG", "PALM", "PDF", "WMF"}
FAULTS = (OSError, EOFError, RuntimeError, SyntaxError, ValueError, Image.DecompressionBombError)


def visible(folder: Path) -> list[Path]:
    """What a file manager shows: the files that macOS and Windows leave behind are not data."""
    shown = (path for path in folder.iterdir() if not path.name.startswith((".", "~$")))
    return sorted((p for p in shown if p.name.lower() not in LITTER), key=lambda path: path.name)


def walk(folder: Path) -> Iterator[Path]:
    """The visible files at any depth. Links are followed, but no folder is entered twice."""
    seen, waiting = set(folder.resolve().parents), deque([folder])
    while waiting:
        here = waiting.popleft()
        if (real := here.resolve()) in seen:
            continue
        seen.add(real)
        for path in visible(here):
            if not path.is_dir():
                yield path
            elif path.is_symlink():  # last, so that a folder goes by its own name if it can
                waiting.append(path)
            else:
                waiting.appendleft(path)


def is_picture(path: Path) -> bool:
    """By its extension or, where Pillow does not know that, by its first bytes."""
    kind = Image.registered_extensions().get(path.suffix.lower())
    if kind is None and path.is_file():
        try:
            with Image.open(path) as file:
                kind = file.format
        except FAULTS:
            return False
    return kind is not None and kind not in NAMED_ONLY


def open_picture(path: Path, most: int | None = None) -> Image.Image:
    """A picture of at most so many pixels, upright, with its number of `pages` in `info`."""
    try:
        with Image.open(path) as file:
            if most and file.width * file.height > most:
                raise ValueError(f"{file.width} × {file.height} is over {most:,} pixels")
            # A camera's preview and Photoshop's layers are no pages.
            pages = 1 if file.format in ("MPO", "PSD") else getattr(file, "n_frames", 1)
            picture = ImageOps.exif_transpose(file)
    except FAULTS as error:
        raise ValueError(str(error)) from None
    picture.info |= {"pages": pages, "jpeg": file.format in ("JPEG", "MPO")}
    return picture


def is_deep(picture: Image.Image) -> bool:
    """Whether it has more than 8 bits of grey, which `convert` would clip."""
    return picture.mode.startswith(("I", "F"))
