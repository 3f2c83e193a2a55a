"""Arrays in which number, size and spacing vary apart (DeWind, Adams, Platt & Brannon 2015).

*Size* is the total area times the area of one dot, and *spacing* is the field's area times the
field for each dot. The field is the convex hull of the ink. Total area, dot size, hull and density
each follow from those three.
"""

from typing import NamedTuple

import numpy as np
from scipy.spatial import ConvexHull

from numlib.stimuli.layouts import REACH, Scatter


class Space(NamedTuple):
    """What an image of one side has room for."""

    numerosities: range
    radius: float  # that one dot alone would have, at the middle size
    hull: float  # and its hull, at the middle spacing
    reach: float  # size and spacing vary by this many doublings either way


SPACES = {
    32: Space(range(3, 9), 3.47, 195, 0.5),
    64: Space(range(4, 33), 3.25, 344, 1),
    128: Space(range(5, 57), 4.23, 1_040, 1),
}


def check_room(numerosities: np.ndarray, side: int) -> None:
    room = SPACES[side].numerosities
    if outside := sorted(set(np.ravel(numerosities).tolist()) - set(room)):
        raise ValueError(
            f"At {side} px, DeWind's arrays hold {room[0]} to {room[-1]} dots, not {outside[0]}. "
            "At 32, 64 and 128 px they hold 3 to 8, 4 to 32 and 5 to 56."
        )


class DeWind(Scatter):
    """Draws each image's size and spacing at random, whatever its number."""

    def radii(self, images: int, n: int, vary: bool, rng: np.random.Generator) -> np.ndarray:
        if self.controls():
            raise ValueError(f"'dewind' sets its own {' and '.join(self.controls())}.")
        space = SPACES[self.side]
        size = 2 ** rng.uniform(-space.reach, space.reach, (images, 1))
        return (space.radius * (size / n) ** 0.25).repeat(n, axis=1)

    def place(self, radii: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        space = SPACES[self.side]
        spacing = 2 ** rng.uniform(-space.reach, space.reach, len(radii))
        return self.within(space.hull * np.sqrt(spacing * radii.shape[1]), radii, rng)

    def within(self, hulls: np.ndarray, radii: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Centres (images, n, 2) whose ink has these hulls: packed closer, then stretched."""
        centres, pending = np.zeros((*radii.shape, 2)), np.arange(len(radii))
        while len(pending):
            packed = self.scatter(radii[pending], np.sqrt(hulls[pending]), rng)
            rim = REACH * radii[pending, 0]
            outlines = [ConvexHull(each, qhull_options="QJ") for each in packed]
            area, border = np.array([[each.volume, each.area] for each in outlines]).T
            # By Steiner's formula, the hull is area · s² + border · rim · s + π · rim².
            b, c = border * rim, hulls[pending] - np.pi * rim**2
            packed *= (2 * c / (b + np.sqrt(b**2 + 4 * area * c)))[:, None, None]
            slack = self.side - 2 * rim[:, None] - np.ptp(packed, axis=1)
            corner = rim[:, None] + slack * rng.random(slack.shape)
            centres[pending] = packed - packed.min(axis=1, keepdims=True) + corner[:, None]
            pending = pending[(slack < 0).any(axis=1)]
        return centres
