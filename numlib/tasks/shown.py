"""Read back what people were shown: a table of trials, and its pictures."""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd
from tqdm.auto import tqdm

from numlib.counters import blobs, drawings, forms
from numlib.files.tabular import Columns, Role, Source, Table, read_table, some
from numlib.stimuli import raster
from numlib.tasks.pairs import COMPARISON, _either
from numlib.tasks.study import described

PICTURES = _either("image", "image img picture pic file stimulus stim")
IMAGES, NUMBERS = list(PICTURES), ["n1", "n2"]
MEASURES = ["area1", "area2", "hull1", "hull2"]


def paths(read: Table) -> pd.DataFrame:
    """Each row's two pictures, also where Windows wrote their paths."""
    table = read.typed.filter(IMAGES).replace(r"\\", "/", regex=True)
    for row in table.index[(table == "").any(axis=1)]:
        raise ValueError(f"{read.where(row)} lacks a picture.")
    return table


def read_design(
    source: Source, needed: list[str], columns: Columns | None = None
) -> tuple[pd.DataFrame, Path]:
    """Each trial once, with nobody's answer; and the folder that the table is from."""
    if isinstance(source, pd.DataFrame):
        folder = Path(source.attrs.get("folder", "."))
    else:
        source = Path(source).expanduser()
        source = source / "trials.csv" if source.is_dir() else source
        folder = source.parent
    roles = PICTURES | {name: COMPARISON.roles[name] for name in NUMBERS + MEASURES}
    roles = {name: role._replace(needed=name in needed) for name, role in roles.items()}
    roles["trial"] = Role(["trialnumber"], needed=False)
    read = read_table(source, roles, name="trials", columns=columns, sparse=True)
    # A participant's file may have rows of instructions.
    read = read.only((read.typed[needed] != "").any(axis=1))
    if read.cells.empty:
        raise ValueError(f"{read.name} has no trial with {' and '.join(needed)}.")
    table = paths(read)
    for name in read.cells.filter(NUMBERS + MEASURES):
        table[name] = read.numbers(name, int(name in NUMBERS), whole=name in NUMBERS)
    numbered = pd.to_numeric(read.typed.get("trial", pd.Series()), errors="coerce")
    repeated = table.duplicated() & set(IMAGES).issubset(table)
    table["trial_number"] = (
        numbered if numbered.dtype.kind == "i" and len(numbered) else (~repeated).cumsum()
    )
    return described(table[~repeated]).reset_index(drop=True), folder


def read_pictures(
    counts: Mapping[str, int | None], folders: list[Path], side: int, lossy: bool
) -> np.ndarray:
    """The pictures, as levels, from the first folder that has them. `counts` checks their items."""
    raster.how_many("The number of pictures", len(counts), side)
    lacking = [[file for file in counts if not (each / file).is_file()] for each in folders]
    if fewest := min(lacking, key=len):
        raise FileNotFoundError(
            f"Cannot find {some(fewest, 3)} in {' or '.join(map(str, folders))}. "
            "Pass folder=, where the table's paths begin."
        )
    reader = drawings.in_folder(folders[lacking.index([])], counts)
    images, sizes, faults, wrong = [], {}, defaultdict(list), []
    for file, count in tqdm(counts.items(), "pictures", leave=False, disable=None):
        seen = reader.see(file, count=count, coarse=True)
        sizes[max(seen.shape)] = f"{file} is {seen.shape[1]} × {seen.shape[0]}"
        if len(sizes) > 1:
            raise ValueError(f"The pictures must be of one size, but {some(sizes.values())}.")
        images.append(seen.shrunk(side))
        if not lossy:
            count = len(seen.count()) if count is None else count
            if (left := len(blobs.centres_of(forms.evened(images[-1])))) != count:
                wrong.append(f"{file} shows {left} of {count}")
        if seen.fault:
            faults[seen.fault].append(file)
    drawings.refuse(faults, "")
    if wrong:
        raise ValueError(
            f"At {side} px, {some(wrong, 3)}. Are these the table's own pictures? If shrinking "
            "joins their items, and the observer may see them so, pass lossy=True."
        )
    reader.tell()
    return np.array(images)
