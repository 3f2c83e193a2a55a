"""One function per expression, from a concept's word to the scenes that the expression fits."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from numlib.quantifiers.concepts import unit
from numlib.quantifiers.scenes import Scenes

MODELS = ("lin", "nn-cos", "nn-dot")
HIDDEN = 100
LEARNING_RATE = 0.01
STEPS = 100


@dataclass(frozen=True, eq=False)
class Mappings:
    """What each expression's function makes of each concept's word."""

    model: str
    expressions: list[str]
    predicted: np.ndarray  # (expressions, concepts, dimensions)

    def scores(self, scenes: np.ndarray) -> np.ndarray:
        """How well each expression fits each scene; higher is better.

        `scenes` is (concepts, scenes, dimensions) and the result (expressions, concepts, scenes).
        """
        if self.model == "nn-dot":
            return -np.abs(np.vecdot(self.predicted[:, :, None], scenes) - 1)
        return np.vecdot(unit(self.predicted)[:, :, None], unit(scenes))


def fit(
    model: str,
    scenes: Scenes,
    *,
    seed: int = 0,
    steps: int = STEPS,
    hidden: bool = True,
    known: np.ndarray | None = None,
) -> Mappings:
    """Learn each expression from its Train scenes.

    `hidden=False` gives the literal single layer, ReLU(Wx + b). `known` picks the concepts to
    learn from; the functions are then applied to every concept.
    """
    if model not in MODELS:
        raise ValueError(f"model must be one of {', '.join(MODELS)}, not {model!r}.")
    if steps < 1:
        raise ValueError(f"steps must be at least 1, not {steps}.")
    design = scenes.design.reset_index(drop=True)
    groups = design[design["split"] == "Train"].groupby("expression", sort=False)
    if groups.size().nunique() != 1:
        raise ValueError("Every expression that is learned needs equally many Train combinations.")
    rows = slice(None) if known is None else known
    words = scenes.concepts.words
    # (expressions, concepts, combinations, dimensions)
    wanted = np.stack([scenes.vectors[rows][:, group.index] for _, group in groups])
    if model == "lin":
        inputs = np.column_stack([words, np.ones(len(words))])
        # Least squares against several scenes of one word is least squares against their mean.
        predicted = inputs @ np.linalg.pinv(inputs[rows]) @ wanted.mean(axis=2)
    else:
        widths = [words.shape[1], *([HIDDEN] if hidden else []), wanted.shape[-1]]
        layers = _train(model, words[rows], wanted, widths, steps, seed)
        predicted = _apply(layers, _tensor(words)).detach().double().numpy()
    return Mappings(model, [str(name) for name, _ in groups], predicted)


Layers = list[tuple[Tensor, Tensor]]


def _train(
    model: str, words: np.ndarray, wanted: np.ndarray, widths: list[int], steps: int, seed: int
) -> Layers:
    """Train all the expressions' networks side by side. They share no weights."""
    generator = torch.Generator().manual_seed(seed)

    def draw(rows: int, columns: int, fan_in: int) -> Tensor:  # as torch.nn.Linear does
        values = 2 * torch.rand(len(wanted), rows, columns, generator=generator) - 1
        return (values / fan_in**0.5).requires_grad_()

    layers = [(draw(i, o, i), draw(1, o, i)) for i, o in pairwise(widths)]
    optimiser = torch.optim.Adam([p for layer in layers for p in layer], LEARNING_RATE, fused=True)
    inputs, scenes = _tensor(words), _tensor(wanted)
    directions = normalize(scenes, dim=-1).mean(dim=2)
    for _ in range(steps):
        outputs = _apply(layers, inputs)  # (expressions, concepts, dimensions)
        if model == "nn-cos":  # the mean cosine with a word's scenes, in one product
            losses = 1 - (normalize(outputs, dim=-1) * directions).sum(dim=-1)
        else:
            losses = ((outputs[:, :, None] * scenes).sum(dim=-1) - 1).square().mean(dim=-1)
        optimiser.zero_grad()
        losses.mean(dim=1).sum().backward()
        optimiser.step()
    return layers


def _apply(layers: Layers, words: Tensor) -> Tensor:
    (weights, bias), *rest = layers
    outputs = torch.baddbmm(bias, words.expand(len(weights), -1, -1), weights).relu()
    for weights, bias in rest:
        outputs = torch.baddbmm(bias, outputs, weights)
    return outputs


def _tensor(array: np.ndarray) -> Tensor:
    return torch.as_tensor(np.ascontiguousarray(array), dtype=torch.float32)
