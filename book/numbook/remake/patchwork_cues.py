"""Encode each scene whole and cell by cell, and tabulate its cosine and dot product."""

import hashlib
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image, ImageOps
from sklearn.decomposition import PCA
from tqdm.auto import tqdm

from numbook.patchworks import ENCODERS, FILES, SIGLIP, TRAIN
from numbook.remake import write_csv
from numlib import checks
from numlib.files.outputs import Outputs
from numlib.quantifiers import photos
from numlib.quantifiers.concepts import Concepts, unit
from numlib.quantifiers.designs import PAPER
from numlib.quantifiers.scenes import EMPTY, make_scenes

SIDE, CELL = 224, 74  # three cells and two gaps of a pixel
# A combination in both datasets is composed once.
COMBINATIONS = TRAIN[["targets", "objects"]].drop_duplicates(ignore_index=True)
_PLURALS = {"mouse": "mice", "bookshelf": "bookshelves"}

Encode = Callable[[list[Any]], np.ndarray]


def compose(cells: Sequence[Image.Image | None]) -> Image.Image:
    """Nine photographs or gaps, row by row on grey."""
    picture = Image.new("RGB", (SIDE, SIDE), "grey")
    for place, photo in enumerate(cells):
        if photo is not None:
            corner = (place % 3 * (CELL + 1), place // 3 * (CELL + 1))
            picture.paste(ImageOps.fit(photo, (CELL, CELL)), corner)
    return picture


def sentence(expression: str, concept: str) -> str:
    """Such as "three dogs" or "most of the objects are dogs"."""
    noun = concept.replace("_", " ")
    if expression != "one" and not re.search("(fish|sheep|cattle|swine|ses)$", noun):
        regular = re.sub("(?<=[^aeiou])y$", "ie", re.sub("(s|x|ch|sh)$", r"\1e", noun)) + "s"
        noun = _PLURALS.get(noun, regular)
    if expression in set(PAPER["cardinals"]["expression"]):
        return f"{expression} {noun}"
    return f"{'none' if expression == 'no' else expression} of the objects are {noun}"


def measure(
    album: Mapping[str, list[Image.Image]], encoders: Mapping[str, Encode], read: Encode, seed: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each scene's two measures, and its match with each sentence.

    The first encoder decides which concepts are unlike a target. `read` encodes sentences in the
    space of the last. Under "another", each concept takes the vector or the name of the next one.
    """
    names, rng = tuple(album), np.random.default_rng([seed, 1])
    centroids = {
        name: np.stack([encode(pictures).mean(axis=0) for pictures in album.values()])
        for name, encode in encoders.items()
    }
    centroids["noise"] = rng.standard_normal((len(names), 1000))
    spaces = {name: PCA(len(names) - 1, svd_solver="full").fit(c) for name, c in centroids.items()}
    visual = {name: unit(spaces[name].transform(c)) for name, c in centroids.items()}
    first = next(iter(visual.values()))
    cells = make_scenes(Concepts(names, first, first), COMBINATIONS, seed).cells
    cells = np.pad(cells, ((0, 0), (0, 0), (0, 9 - cells.shape[2])), constant_values=EMPTY)
    cells = rng.permuted(cells, axis=2)

    pile = [photo for pictures in album.values() for photo in pictures]
    starts = np.cumsum([0, *map(len, album.values())])

    def deal(members: np.ndarray) -> list[int]:
        # Each concept's photographs are dealt in a new order, so a scene's targets all differ.
        decks = {m: list(rng.permutation(len(album[names[m]]))) for m in np.unique(members)}
        return [EMPTY if m == EMPTY else starts[m] + decks[m].pop() for m in members]

    dealt = np.apply_along_axis(deal, 2, cells)  # each cell's place in the pile
    whole: dict[str, list[np.ndarray]] = {name: [] for name in encoders}
    alone: dict[str, list[np.ndarray]] = {name: [] for name in encoders}
    for scenes, own in zip(tqdm(dealt, unit="concept", disable=None), album.values(), strict=True):
        pictures = [compose([None if i == EMPTY else pile[i] for i in scene]) for scene in scenes]
        for name, encode in encoders.items():
            whole[name].append(encode(pictures))
            alone[name].append(encode([compose([None] * 4 + [photo]) for photo in own]))

    words = TRAIN["expression"].unique()
    said = unit(np.stack([read([sentence(word, name) for word in words]) for name in names]))
    rows = pd.DataFrame({"name": names}).merge(COMBINATIONS, how="cross")
    cues, matches = [], []
    for shift, about in enumerate(("target", "another")):
        for name, vectors in visual.items():
            versions = {"summed": np.pad(vectors, ((0, 1), (0, 0)))[cells].sum(axis=2)}
            if name in whole:
                versions["whole"] = np.stack([spaces[name].transform(x) for x in whole[name]])
                # An empty sum is zero, so these two versions make the empty grid zero too.
                empty = spaces[name].transform(encoders[name]([compose([])]))
                versions["whole minus empty"] = versions["whole"] - empty
                each = spaces[name].transform(np.concatenate(alone[name])) - empty
                versions["cells added"] = np.pad(each, ((0, 1), (0, 0)))[dealt].sum(axis=2)
            target = np.roll(vectors, -shift, axis=0)[:, None]
            for scene, x in versions.items():
                cosine, dot = np.vecdot(target, unit(x)).ravel(), np.vecdot(target, x).ravel()
                labels = {"encoder": name, "scene": scene, "about": about}
                cues.append(rows.assign(**labels, cosine=cosine, dot=dot))
        seen = unit(np.stack(whole[list(encoders)[-1]]))
        match = np.einsum("csd,cwd->wcs", seen, np.roll(said, -shift, axis=0))
        columns = dict(zip(words, match.reshape(len(words), -1), strict=True))
        matches.append(rows.assign(about=about, **columns))
    return pd.concat(cues, ignore_index=True), pd.concat(matches, ignore_index=True)


def _reader() -> Encode:
    import torch
    from transformers import PreTrainedTokenizerFast, SiglipModel

    network = photos.download(SiglipModel, SIGLIP, use_safetensors=True).text_model
    tokenize = photos.download(PreTrainedTokenizerFast, SIGLIP)  # which needs no sentencepiece

    def read(sentences: list[str]) -> np.ndarray:
        # SigLIP was trained on sentences padded to full length, and reads its last position.
        tokens = tokenize(sentences, padding="max_length", return_tensors="pt").input_ids
        with torch.inference_mode():
            return network(tokens).pooler_output.numpy()

    return read


def _kept(encode: Encode, folder: Path) -> Encode:
    """Keep each batch's features on disk, so that a stopped run resumes."""
    folder.mkdir(parents=True, exist_ok=True)

    def cached(batch: list[Any]) -> np.ndarray:
        path = folder / f"{hashlib.sha256(np.array(batch).tobytes()).hexdigest()}.npy"
        if not path.exists():
            np.save(folder / "unfinished.npy", encode(batch))
            (folder / "unfinished.npy").replace(path)
        return np.load(path)

    return cached


def patchworks(to: Outputs, folder: Path, concepts: int, seed: int, cache: Path | None) -> None:
    to.check(*FILES)
    checks.whole("--seed", seed)
    found, cache = photos.find_photos(folder), cache or to.folder / ".cache"
    if not 20 <= concepts <= len(found):
        raise ValueError(f"--concepts must be from 20 to the {len(found)} in {folder}.")
    if few := [name for name, paths in found.items() if len(paths) < 4]:
        raise ValueError(f"Four targets need four photographs. Add some to {', '.join(few)}.")
    drawn = np.random.default_rng(seed).permutation(list(found))[:concepts]
    album = {
        str(name): [ImageOps.fit(photos.read_photo(p), (SIDE, SIDE)) for p in found[name]]
        for name in drawn
    }
    to.folder.mkdir(parents=True, exist_ok=True)  # to fail before the slow part
    # The ResNet's processor would otherwise crop the outer cells.
    encoders = {
        name: _kept(photos.encoder(*model, do_resize=False), cache / name)
        for name, model in ENCODERS.items()
    }
    tables = measure(album, encoders, _kept(_reader(), cache / "text"), seed)
    for name, table in zip(FILES, tables, strict=True):
        write_csv(to, name, table, float_format="%.5g")
