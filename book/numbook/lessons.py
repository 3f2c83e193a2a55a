"""Scenes of 64 px that only the book's tallies meet: crowds of dots, and shapes."""

from collections.abc import Callable, Sequence

import numpy as np

from numlib.stimuli.datasets import Dataset, draw_dots, patches
from numlib.stimuli.layouts import REACH, SCATTERED

SIDE, TRIES = 64, 100


def _place(
    wanted: np.ndarray, reach: np.ndarray, top: np.ndarray, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """Centres (N, most, 2) that keep items apart below the row `top`, and how many found room."""
    rng, counts = np.random.default_rng([seed, 1]), np.zeros_like(wanted)
    centres = np.full((len(wanted), wanted.max()), np.inf, complex)
    for _ in range(TRIES):
        rows = np.flatnonzero(counts < wanted)
        edge = reach[rows]
        new = rng.uniform(top[rows] + edge, SIDE - edge)
        new = new + 1j * rng.uniform(edge, SIDE - edge)
        clear = abs(centres[rows] - new[:, None]).min(axis=1) >= 2 * edge + 2**0.5
        centres[rows[clear], counts[rows[clear]]] = new[clear]
        counts[rows[clear]] += 1
    return np.stack([centres.real, centres.imag], axis=-1), counts


def crowds(size: int, numerosities: Sequence[int], seed: int) -> Dataset:
    """Scattered dots, which in half of the images are squeezed into a band at the bottom."""
    rng, wanted = np.random.default_rng(seed), np.resize(numerosities, size)
    radii = rng.uniform(*SCATTERED[SIDE], size)
    # Bands at the top, or anywhere, did worse: it must learn to hurry when few rows are left.
    top = rng.uniform(0, SIDE - np.maximum(14, 1.6 * wanted)) * (rng.random(size) < 0.5)
    centres, counts = _place(wanted, REACH * radii, top, seed)
    images = np.zeros((size, SIDE, SIDE), np.uint8)
    for n in np.unique(counts):
        rows = counts == n
        images[rows] = draw_dots(centres[rows, :n], radii[rows, None].repeat(n, axis=1), SIDE)
    data = Dataset(images, counts)
    data.origin = {
        "kind": "crowded",
        "numerosities": list(numerosities),
        "seed": seed,
        "side": SIDE,
    }
    return data


def _bar(x: np.ndarray, y: np.ndarray, length: float, width: float) -> np.ndarray:
    return np.maximum(abs(x) / length, abs(y) / width)


def _lobes(x: np.ndarray, y: np.ndarray, lobes: int, depth: float) -> np.ndarray:
    return np.hypot(x, y) / (1 - depth + depth * np.cos(lobes * np.arctan2(y, x)))


def _ring(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    return abs(np.hypot(x, y) - 0.75) / 0.25


# Each is below 1 inside a shape that fits in the circle of radius 1.
SHAPES: dict[str, Callable[[np.ndarray, np.ndarray], np.ndarray]] = {
    "disc": np.hypot,
    "square": lambda x, y: _bar(x, y, 0.7, 0.7),
    "bar": lambda x, y: _bar(x, y, 0.92, 0.35),
    "triangle": lambda x, y: np.maximum(-2 * x, x + 3**0.5 * abs(y)),
    "corner": lambda x, y: np.minimum(_bar(x, y - 0.45, 0.7, 0.25), _bar(x - 0.45, y, 0.25, 0.7)),
    "clover": lambda x, y: _lobes(x, y, 3, 0.35),
    "oval": lambda x, y: np.hypot(x, 2 * y),
    "cross": lambda x, y: np.minimum(_bar(x, y, 0.95, 0.28), _bar(x, y, 0.28, 0.95)),
    "star": lambda x, y: _lobes(x, y, 5, 0.22),
    "horseshoe": lambda x, y: np.maximum(_ring(x, y), 1 + (x - 0.35) / 0.25),
    "ring": _ring,
    "joined dots": lambda x, y: np.minimum(
        np.hypot(abs(x) - 0.65, y) / 0.35, _bar(x, y, 0.6, 0.12)
    ),
}
TAUGHT = ("disc", "square", "bar", "triangle", "corner", "clover")


def shapes(
    names: Sequence[str], radii: tuple[float, float], size: int, seed: int, most: int = 1
) -> Dataset:
    """Images of up to `most` shapes, each turned at random, of one radius in each image."""
    rng, wanted = np.random.default_rng(seed), np.resize(np.arange(1, most + 1), size)
    radius = rng.uniform(*radii, size)
    centres, counts = _place(wanted, REACH * radius, np.zeros(size), seed)
    images = np.zeros((size, SIDE, SIDE), np.uint8)
    kinds = rng.integers(len(names), size=(size, most))
    for item, kind in np.ndindex(most, len(names)):
        rows = np.flatnonzero((item < counts) & (kinds[:, item] == kind))
        for (_, down, along), y, x in patches(centres[rows, item, None], radius[rows, None], SIDE):
            turned = (x + 1j * y) * np.exp(2j * np.pi * rng.random((len(rows), 1, 1)))
            ink = np.exp(-(SHAPES[names[kind]](turned.real, turned.imag).clip(0, 2) ** 8))
            images[rows[:, None, None], down, along] += (15 * ink).astype(np.uint8)
    return Dataset(images, counts)
