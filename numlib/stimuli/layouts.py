"""How large the items of an image are, and where they go."""

from dataclasses import dataclass

import numpy as np

from numlib import checks
from numlib.checks import SIDE

RADIUS = 2.88
MARGIN = 6.4  # above and left of every centre, in the paper's layouts
RIM = 3.6 / 3.2  # a soft dot's ink reaches this many radii
SMALLEST = 1.0  # radius; anything less can fall between pixels
TRIES_A_LAYOUT = 150_000  # ten uniform dots take about 30,000


def radius_of(area: np.ndarray | float) -> np.ndarray:
    """The radius of a dot that inks so many pixels."""
    return np.sqrt(np.asarray(area) / np.pi) * (3.2 / 3.6)


@dataclass(frozen=True)
class Layout:
    """The controls of `make_dataset`. None leaves a feature as the paper has it."""

    radius: float | None = None
    total_area: float | None = None
    spacing: float | None = None
    field: float | None = None

    def __post_init__(self) -> None:
        least = {"radius": SMALLEST, "total_area": 1, "spacing": 0, "field": 1}
        for name, value in self.controls().items():
            object.__setattr__(self, name, checks.real(name, value, least[name]))
        if self.radius and self.total_area:
            raise ValueError("Give radius or total_area, not both: each fixes the other.")
        if self.field and self.field > SIDE:
            raise ValueError(f"field must be at most the image's {SIDE} px, not {self.field:g}.")

    def controls(self) -> dict[str, float]:
        return {name: value for name, value in vars(self).items() if value is not None}

    def radii(self, images: int, n: int, vary: bool, rng: np.random.Generator) -> np.ndarray:
        """Radii (images, n): all alike, or with `vary` as in Non-Uniform Dots."""
        radius = float(radius_of(self.total_area / n)) if self.total_area else self.radius
        if radius is None:
            if vary:
                return radius_of(rng.normal(150 / n, 8, (images, n)).clip(16, 256))
            radius = RADIUS
        if radius < SMALLEST:
            raise ValueError(
                f"total_area={self.total_area:g} shared by {n} items leaves each a radius of "
                f"{radius:.2f} px, and the least that shows is {SMALLEST:g}."
            )
        shares = np.ones((images, n))
        if vary:  # the paper's spread at its middle numerosities, around an exact total
            shares = rng.normal(1, 0.25, shares.shape).clip(0.5, 1.5)
        return radius * np.sqrt(shares / shares.mean(axis=1, keepdims=True))

    def place(self, radii: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Centres (images, n, 2) of discs that do not overlap. A failed layout is redrawn whole."""
        images, n = radii.shape
        low, high = np.full_like(radii, MARGIN), SIDE - radii
        if self.field:
            low = (SIDE - self.field) / 2 + RIM * radii
            high = SIDE - low
        elif self.controls():  # the paper's margins suit the paper's sizes only
            low, high = np.maximum(low, RIM * radii), SIDE - RIM * radii
        self._check_room(radii, high - low)

        centres, pending, tries = np.zeros((images, n), complex), np.arange(images), 0
        while len(pending):
            if tries > TRIES_A_LAYOUT * (15 + images - len(pending)):
                reason = f"fewer than one random layout in {TRIES_A_LAYOUT:,} keeps them apart"
                raise self._no_room(radii, reason)
            owner = np.resize(pending, max(len(pending), min(1_000 + tries, 50_000)))
            tries += len(owner)
            placed = np.zeros((len(owner), 0), complex)
            for i in range(n):
                own, first, last = radii[owner, : i + 1], low[owner, i], high[owner, i]
                row, column = first + rng.random((2, len(owner))) * (last - first)
                new = (row + 1j * column)[:, None]
                apart = np.maximum(own[:, :i] + own[:, i:], self.spacing or 0)
                clear = (abs(placed - new) >= apart).all(axis=1)
                owner, placed = owner[clear], np.hstack([placed[clear], new[clear]])
            done, earliest = np.unique(owner, return_index=True)
            centres[done], pending = placed[earliest], np.setdiff1d(pending, done)
        return np.stack([centres.real, centres.imag], axis=-1)

    def _check_room(self, radii: np.ndarray, room: np.ndarray) -> None:
        if room.min() < 0:
            raise self._no_room(radii, "one item is wider than the field")
        apart = max(2 * radii.min(), self.spacing or 0)
        if radii.shape[1] * np.pi * apart**2 / 4 > (room.max() + apart) ** 2:
            raise self._no_room(radii, "they need more area than the field has")

    def _no_room(self, radii: np.ndarray, reason: str) -> ValueError:
        spaced = f", {self.spacing:g} px apart," if self.spacing else ""
        where = f"a field of {self.field:g} px" if self.field else "the paper's field"
        return ValueError(
            f"{radii.shape[1]} items of radius {radii.mean():.1f} px{spaced} do not fit in "
            f"{where}: {reason}. Ask for fewer or smaller items, less spacing, or a larger field."
        )
