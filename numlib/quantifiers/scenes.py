"""Scenes: copies of a target concept among distractors, as vectors."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from sklearn.decomposition import PCA

from numlib.quantifiers.concepts import Concepts, unit

EMPTY = -1


@dataclass(frozen=True, eq=False)
class Scenes:
    """One scene for each target concept (axis 0) and each row of the design (axis 1)."""

    concepts: Concepts
    design: pd.DataFrame
    cells: np.ndarray  # (concepts, combinations, cells): a concept's index, or EMPTY

    @property
    def expressions(self) -> list[str]:
        """In the order of their scale."""
        return list(self.design["expression"].unique())

    @cached_property
    def vectors(self) -> np.ndarray:
        """The sum of each scene's objects: (concepts, combinations, dimensions)."""
        objects = self._objects()
        return np.array([objects[cells].sum(axis=1) for cells in self.cells])

    def similarities(self, *, concatenated: bool = False) -> pd.DataFrame:
        """One row per scene: its combination, and its cosine and dot product with the target."""
        if concatenated:
            target, scene = self._concatenated()
        else:
            target, scene = self.concepts.visual[:, None], self.vectors
        count = len(self.concepts.names)
        table = self.design.iloc[np.tile(np.arange(len(self.design)), count)]
        return table.reset_index(drop=True).assign(
            concept=np.repeat(np.arange(count), len(self.design)),
            cosine=np.vecdot(unit(target), unit(scene)).ravel(),
            dot=np.vecdot(target, scene).ravel(),
        )

    def _objects(self) -> np.ndarray:
        """The concepts' vectors, then the row of zeros that EMPTY picks."""
        return np.pad(self.concepts.visual, ((0, 1), (0, 0)))

    def _concatenated(self) -> tuple[np.ndarray, np.ndarray]:
        """Cells side by side, reduced by PCA.

        The paper does not say what a target is in this space. Here it is the same scene with
        every object replaced by the target, which keeps the cosine of "all" at 1.
        """
        count, combinations, _ = self.cells.shape
        only_targets = np.where(self.cells == EMPTY, EMPTY, np.arange(count)[:, None, None])
        objects = self._objects().astype(np.float32)
        target, scene = (
            objects[cells].reshape(count * combinations, -1) for cells in (only_targets, self.cells)
        )
        pca = PCA(self.concepts.visual.shape[1], svd_solver="covariance_eigh").fit(scene)
        return pca.transform(target), pca.transform(scene)


def make_scenes(concepts: Concepts, design: pd.DataFrame, seed: int = 0) -> Scenes:
    """Draw each scene's distractors, all different and all unlike the target, and its layout."""
    targets, objects = design["targets"].to_numpy(), design["objects"].to_numpy()
    # The design is part of the seed, so two datasets of one run do not share their draws.
    rng = np.random.default_rng([seed, *targets, *objects])
    pools = distractor_pools(concepts, needed=(objects - targets).max())
    place = np.arange(objects.max())
    cells = np.empty((len(pools), len(design), len(place)), dtype=int)
    for target, pool in enumerate(pools):
        shuffled = rng.permuted(np.tile(pool, (len(design), 1)), axis=1)
        drawn = np.take_along_axis(shuffled, (place - targets[:, None]) % len(pool), axis=1)
        cells[target] = np.where(place < targets[:, None], target, drawn)
    cells[:, place >= objects[:, None]] = EMPTY
    return Scenes(concepts, design, rng.permuted(cells, axis=2))


def distractor_pools(concepts: Concepts, needed: int = 1) -> list[np.ndarray]:
    """For each target, the concepts less like it than the other concepts are on average."""
    similarity = concepts.visual @ concepts.visual.T
    np.fill_diagonal(similarity, np.nan)
    pools = [np.flatnonzero(row) for row in similarity < np.nanmean(similarity, axis=1)[:, None]]
    needed = max(needed, 1)
    if short := [name for name, p in zip(concepts.names, pools, strict=True) if len(p) < needed]:
        raise ValueError(
            f"These scenes need {needed} different distractors, and fewer concepts than that "
            f"are unlike {', '.join(short)}. Add concepts."
        )
    return pools
