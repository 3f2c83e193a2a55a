"""What another system drew, from a function or a folder, as grey levels and counts of objects."""

import warnings
import zlib
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from PIL import Image
from torch import Tensor

from numlib import checks
from numlib.counters.blobs import count_blobs
from numlib.files import drawings, listing
from numlib.files.labels import ASKED
from numlib.stimuli.datasets import Dataset

Generator = Callable[[Any, int, int], Any]  # of the number asked for, how many images, and a seed


class Drawn(NamedTuple):
    """The images for one request, the objects in each, and whatever else is known of each."""

    images: np.ndarray
    objects: np.ndarray
    table: pd.DataFrame


def _plain(images: Any) -> Any:
    if isinstance(images, Dataset):
        return images.images
    if not isinstance(images, Tensor):
        return images
    return (images.float() if images.is_floating_point() else images).detach().cpu().numpy()


def _picture(image: Any) -> Image.Image:
    if isinstance(image, Image.Image):
        return image
    array = np.squeeze(_plain(image))
    if array.ndim == 2 and array.dtype.kind in "biuf":
        return Image.fromarray(array.astype(np.float32))
    if array.ndim == 3 and array.shape[2] in (3, 4) and array.dtype == np.uint8:
        return Image.fromarray(array)
    raise ValueError(
        "Each image must be a Pillow picture, an array (height, width) of numbers, or uint8 "
        f"(height, width, 3), not {array.dtype} of shape {array.shape}."
    )


def _are_levels(images: list[Any]) -> bool:
    if not all(isinstance(image, np.ndarray) and image.dtype.kind in "biu" for image in images):
        return False
    shapes = {np.squeeze(image).shape for image in images}
    ours = any(shapes == {(side, side)} for side in checks.SIDES)
    return ours and np.min(images) >= 0 and np.max(images) < checks.LEVELS


def from_function(draw: Generator, request: Any, label: Any, samples: int, seed: int) -> Drawn:
    own_seed = zlib.crc32(f"{seed} {label}".encode()) >> 1  # any library takes 31 bits
    given = _plain(draw(request, samples, own_seed))
    if not isinstance(given, Iterable) or isinstance(given, str):
        raise TypeError(f"The function must return a list or array of images, not {given!r}.")
    each = [_plain(image) for image in given]
    if len(each) != samples:
        raise ValueError(f"Asked for {samples} images of {label}, the function gave {len(each)}.")
    if _are_levels(each):
        images = checks.images([np.squeeze(image) for image in each])
        objects = count_blobs(images)
    else:
        named = ((f"image {i} of {label}", _picture(image)) for i, image in enumerate(each))
        images, objects = drawings.read_drawings(named)
    return Drawn(images, objects, pd.DataFrame())


def from_folder(folder: str | Path, wanted: Iterable[int] | None) -> dict[int, Drawn]:
    notes: list[str] = []
    folder = listing.as_folder(folder)
    table = listing.labelled(folder, None, "utf-8-sig", notes, ASKED)
    for note in notes:
        warnings.warn(note, stacklevel=3)
    found = sorted(set(table["asked"].tolist()))
    numbers = found if wanted is None else list(wanted)
    if absent := [n for n in numbers if n not in found]:
        raise ValueError(f"{folder} has no pictures for {absent}, only for {found}.")
    table = table[table["asked"].isin(numbers)]
    images, objects = drawings.read_drawings(drawings.opened(folder, table["file"]))
    rows, groups = table.drop(columns="asked"), table.groupby("asked").indices
    return {n: Drawn(images[groups[n]], objects[groups[n]], rows.iloc[groups[n]]) for n in numbers}
