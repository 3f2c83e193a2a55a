"""New start vectors made from the learned ones."""

from torch import Tensor

from numlib import checks
from numlib.models import base
from numlib.models.base import Model


def interpolate(model: Model, n: float) -> Tensor:
    """The start vector for `n` on the straight line between its two trained neighbours: (d,).

    The vector of `n` itself is never used, even if the model has one.
    """
    base.check(model)
    n = checks.real("n", n)
    below = [known for known in model.numerosities if known < n]
    above = [known for known in model.numerosities if known > n]
    if not below or not above:
        raise ValueError(
            f"Cannot interpolate {n:g}: it needs a trained numerosity on each side, and this "
            f"model has {', '.join(map(str, model.numerosities))}. "
            "numlib.extrapolate goes past the largest."
        )
    low, high = below[-1], above[0]
    return model.start_token(low).lerp(model.start_token(high), (n - low) / (high - low))


def extrapolate(model: Model, alpha: float = 1.0) -> Tensor:
    """Step past the largest trained numerosity by `alpha` times the last step taken: (d,)."""
    base.check(model)
    if len(model.numerosities) < 2:
        raise ValueError("Extrapolating needs a model trained on at least two numerosities.")
    before, last = (model.start_token(n) for n in model.numerosities[-2:])
    return last + checks.real("alpha", alpha) * (last - before)
