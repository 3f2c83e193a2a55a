"""An observer is whatever turns an image into a magnitude: a model, a network or a function."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain
from typing import Any, TypeAlias

import numpy as np
import torch
from torch import Tensor, nn

from numlib.files.tabular import some
from numlib.models.base import Model
from numlib.models.likelihood import posterior
from numlib.stimuli import raster
from numlib.stimuli.dewind import SPACES

Observer: TypeAlias = Model | nn.Module | Callable[[np.ndarray], Any]
BATCH = 64


def reach(observer: Observer, side: int | None) -> tuple[int, list[int]]:
    """The side of the images that an observer is shown, and the numbers that it is by default."""
    if isinstance(observer, str):
        raise TypeError(
            f"observer must be a model or a function, not its name. Pass load_model({observer!r}) "
            f"or load_observer({observer!r})."
        )
    if isinstance(observer, type):
        raise TypeError(f"{observer.__name__} is a class. The observer must be one made from it.")
    if not callable(observer):
        raise TypeError(
            "observer must be one of numlib's models, or a torch.nn.Module or a function from "
            f"images to one magnitude each, not {type(observer).__name__}."
        )
    if not isinstance(observer, Model):
        side = raster.SIDES[-1] if side is None else raster.side(side)
        return side, list(SPACES[side].numerosities)
    if side not in (None, observer.side):
        raise ValueError(f"This model sees images of {observer.side} px, so side cannot be {side}.")
    room = SPACES[observer.side].numerosities
    return observer.side, [n for n in observer.numerosities if n in room]


def check_known(observer: Observer, numbers: Sequence[int], argument: str) -> None:
    """A model's belief lies among its own numbers, so past them it would seem to compress."""
    if isinstance(observer, Model):
        least, most = min(observer.numerosities), max(observer.numerosities)
        if outside := sorted({n for n in numbers if not least <= n <= most}):
            raise ValueError(
                f"This model knows {least} to {most}, so it can never answer {some(outside)}. "
                f"Keep {argument}= within its numbers."
            )


def magnitudes(observer: Observer, images: np.ndarray) -> np.ndarray:
    """One number an image. A model's is its expected numerosity, by Bayes' rule."""
    if isinstance(observer, Model):
        return posterior(observer, images).to_numpy() @ np.array(observer.numerosities)
    if isinstance(observer, nn.Module):
        observer = partial(_forward, observer)
    parts = np.split(images, range(BATCH, len(images), BATCH))
    return np.concatenate([_checked(observer(part.copy()), len(part)) for part in parts])


@torch.no_grad()
def _forward(network: nn.Module, images: np.ndarray) -> Any:
    """Show a network intensities from 0 to 1, and leave each of its layers in the mode it was."""
    modes = {layer: layer.training for layer in network.modules()}
    own = (x for x in chain(network.parameters(), network.buffers()) if x.is_floating_point())
    shown = (torch.from_numpy(images)[:, None] / (raster.LEVELS - 1)).to(next(own, torch.zeros(0)))
    try:
        return network.eval()(shown)
    except (RuntimeError, TypeError, ValueError, AssertionError) as error:
        raise ValueError(
            f"This network cannot take images of shape {tuple(shown.shape)} with values from 0 to "
            f"1: {error}\nChoose another side=, or wrap it in a function that prepares its input."
        ) from error
    finally:
        for layer, mode in modes.items():
            layer.training = mode


def _checked(given: Any, count: int) -> np.ndarray:
    values = np.asarray(given.detach().cpu().double() if isinstance(given, Tensor) else given)
    if values.shape not in ((count,), (count, 1)) or values.dtype.kind not in "iuf":
        raise ValueError(
            f"The observer must return one number for each of the {count} images that it is "
            f"given, not {values.dtype} of shape {values.shape}. From a score for each number, "
            "take the likeliest number."
        )
    if not np.isfinite(values).all():
        raise ValueError("The observer returned NaN or infinity for an image.")
    return values.ravel().astype(float)
