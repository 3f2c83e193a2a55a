"""Find the heads that carry the count, and add some dots' worth to their output."""

import copy
from typing import Any

import numpy as np
import torch
from scipy import ndimage
from torch import Tensor

from numlib import checks
from numlib.counters.blobs import AROUND, count_hills
from numlib.models.generation import generate
from numlib.models.inside import layers_of, patch, record
from numlib.models.tally import TallyTransformer
from numlib.stimuli.raster import SIDE

TOP, BLANK = 17, slice(18 * SIDE, 23 * SIDE)  # rows with dots, and the places read below them
SHARE = 0.3  # of the effect, divided by the heads of a layer: a head with more carries the count
SEED = 2**62  # far from those by which a user will judge the copy
REFUSAL = "Found no direction that steers this model's count: "
Step = dict[tuple[int, int], Tensor]  # by layer and head: what one dot more adds to its output


def _taught(model: Any) -> list[int]:
    """A start vector may never have been trained. The record of training tells, if it can."""
    runs = filter(None, [*model.runs, model.unfinished])
    lessons = [run.get("data", {}).get("numerosities", model.numerosities) for run in runs]
    return [n for n in model.numerosities if not lessons or any(n in each for each in lessons)]


def _tops(drawn: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The eight fullest tops, with every other patch of ink rubbed out, and as they are."""
    few, many = drawn.copy(), drawn.copy()
    for i, image in enumerate(drawn):
        labels = ndimage.label(image, AROUND)[0]
        many[i, np.isin(labels, labels[TOP:])] = 0
        few[i] = many[i] * ~np.isin(labels, np.unique(labels[many[i] > 0])[::2])
    fullest = np.argsort(-count_hills(many), kind="stable")[:8]
    return few[fullest], many[fullest]


def urge_in(logits: Tensor) -> float:
    """The log chance of beginning a dot on the blank paper."""
    return float(logits[:, BLANK].softmax(-1)[..., 1:].sum((1, 2)).log().mean())


def _heads(model: Any, few: np.ndarray, many: np.ndarray, asked: int) -> Step:
    own, donor = (record(model, tops, asked, attention=False) for tops in (few, many))
    before = urge_in(own.logits)
    dots, effect = np.mean(count_hills(many) - count_hills(few)), before - urge_in(donor.logits)
    if not (dots > 0 and effect > 0):
        return {}
    step = {}
    for i in range(len(model.layers) // 2, len(model.layers)):
        for head in range(heads := model.layers[i].heads):
            with patch(model, donor, i, head, slice(TOP * SIDE, None)):
                fall = before - urge_in(record(model, few, asked, attention=False).logits)
            if fall > effect * SHARE / heads:
                step[i, head] = (own.heads[i] - donor.heads[i])[:, head, BLANK].mean((0, 1)) / dots
    return step


@torch.no_grad()
def shifted(model: Any, step: Step, dots: float) -> Any:
    """Only biases change, so the copy keeps the kernels and can be saved."""
    twin = copy.deepcopy(model)
    for (i, head), vector in step.items():
        mix = twin.layers[i].mix
        mix.bias += mix.weight.split(len(vector), 1)[head] @ (dots * vector)
    twin.descent = None  # no run of training led to these weights
    return twin


def find_step(model: Any) -> Step:
    """One dot's step, found and checked on the two largest numbers that the model was taught."""
    if len(taught := _taught(model)) < 2:
        raise ValueError(f"{REFUSAL}it must have been taught at least two numbers.")
    low, high = taught[-2:]
    gap = high - low

    def expect(drawn: np.ndarray, asked: int, dots: int) -> None:
        if abs((mean := count_hills(drawn).mean()) - asked - dots) > gap / 2:
            how = f" and steered by {dots:+}" if dots else ""
            raise ValueError(f"{REFUSAL}asked for {asked}{how}, it draws {mean:.1f} on average.")

    expect(drawn := generate(model, high, 64, SEED), high, 0)
    if not (step := _heads(model, *_tops(drawn), high)):
        raise ValueError(f"{REFUSAL}no head in the later half of its layers carries it.")
    fall = high - count_hills(generate(shifted(model, step, -gap), high, 96, SEED + 1)).mean()
    if fall < gap / 4:
        raise ValueError(f"{REFUSAL}the heads that answer to the dots hardly change its drawings.")
    step = {head: vector * gap / fall for head, vector in step.items()}
    for asked, dots in (high, -gap), (low, gap):
        expect(generate(shifted(model, step, dots), asked, 32, SEED + 2), asked, dots)
    return step


def steer(model: Any, dots: int) -> Any:
    """A copy of a `PixelTransformer` that draws `dots` more than it is asked for, or fewer.

    The step is sized for a request of the largest number taught, and smaller requests move less.
    `dots` may be as large as that number, either way. A `ValueError` says that no direction
    moves the count as it should among the numbers taught.
    """
    layers_of(model)
    if isinstance(model, TallyTransformer):
        raise TypeError("A TallyTransformer takes any request, so ask it and do not steer it.")
    most = max(_taught(model), default=0)
    dots = checks.whole("dots", dots, -most, most)
    return shifted(model, find_step(model), dots)
