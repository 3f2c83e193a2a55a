"""Controls that run the real model in the reader's browser, by the scripts in `_static/live`.

Each holds a still picture. That stays wherever the scripts do not run, as in JupyterLab, and for
any model whose logits they fail to reproduce.
"""

import base64
import html
import json
from collections.abc import Mapping, Sequence
from typing import Any, TypeGuard

import numpy as np
import torch
from IPython.display import HTML

from numbook import components
from numbook.figures.flipbook import picture
from numlib.models import edits
from numlib.models.base import Model
from numlib.models.engine import Engine, mode
from numlib.models.steering import Step
from numlib.models.transformer import PixelTransformer
from numlib.stimuli.datasets import draw_dots
from numlib.tasks import comparison

TRIAL = 138  # pixels, which end inside the first dot of the trial image
PAIRS = [(20, 30), (30, 40), (40, 50), (20, 24), (30, 34), (40, 46)]


def _file(model: PixelTransformer, name: str) -> dict[str, Any]:
    """A model's weights, and its logits at one pixel for the scripts to match."""
    image = draw_dots(np.array([[[4.0, 10.0]]]), np.array([[2.88]]))
    with mode(model, training=False):
        shown, start = torch.tensor(image, device=model.starts.device), model.starts[:1].detach()
        logits = Engine(model).logits(shown, start)[0, TRIAL]
    weights = {
        name: base64.b64encode(weight.cpu().numpy().astype("<f4").tobytes()).decode()
        for name, weight in model.state_dict().items()
    }
    return model.architecture() | {
        "name": name,
        "numerosities": model.numerosities,
        "starts": model.starts.tolist(),
        "weights": weights,
        "trial": {"pixels": image.ravel()[:TRIAL].tolist(), "logits": logits.tolist()},
    }


def _place(still: Sequence[np.ndarray], note: str, given: dict[str, Any] | None) -> HTML:
    text = json.dumps(given, separators=(",", ":")).replace("<", "\\u003c")
    script = f'<script type="application/json">{text}</script>' if given else ""
    hint = " The built book makes this live, with JavaScript." * bool(given)
    return HTML(f"""
<div class="{"numlib-live " * bool(given)}tex2jax_ignore mathjax_ignore">{script}
<img src="{picture(still)}" alt="{html.escape(note)}" class="dark-light"
 style="width:100%; max-width:640px; image-rendering:pixelated; background:none">
<p>{html.escape(note)}{hint}</p></div>""")


def _runs(model: Model) -> TypeGuard[PixelTransformer]:
    plain = type(model) is PixelTransformer and model.architecture()["activation"] == "relu"
    return plain and not edits.find(model)


def _with_models(
    kind: str, models: Mapping[str, Model], still: Sequence[np.ndarray], note: str, **given: Any
) -> HTML:
    files = [_file(model, name) for name, model in models.items() if _runs(model)]
    if len(files) < len(models):
        return _place(still, note, None)
    return _place(still, note, {"kind": kind, "models": files, **given})


def line(model: Model, name: str, value: int, still: np.ndarray, step: float = 1) -> HTML:
    """A slider over the model's numbers and two past them. `still` holds drawings of `value`."""
    most = model.numerosities[-1] + 2 * (len(model.numerosities) > 1)
    note = f"Drawings by {name}, asked for {value}."
    return _with_models("line", {name: model}, [still[:4]], note, most=most, step=step, value=value)


def plane(model: Model, name: str, still: np.ndarray) -> HTML:
    """A point to drag over the first two components. `still` holds drawings from their middle."""
    points, starts = components.project(model)[0], model.starts.detach().cpu().double().numpy()
    mean = starts.mean(axis=0)
    axes = np.linalg.lstsq(points, starts - mean)[0]
    given = {"mean": mean, "axes": axes, "points": points}
    note = f"Drawings by {name}, from the middle of the plane."
    rounded = {key: value.round(5).tolist() for key, value in given.items()}
    return _with_models("plane", {name: model}, [still[:4]], note, **rounded)


def paint(models: Mapping[str, Model], asked: int, still: Sequence[np.ndarray]) -> HTML:
    """A top half to paint, for each model to finish. `still` has a row of their finished images."""
    note = f"Tops finished by {' and, below, by '.join(models)}, asked for {asked}."
    top = still[0][0, :16].ravel().tolist()
    return _with_models("paint", models, [row[:4] for row in still], note, value=asked, top=top)


def steering(model: Model, name: str, asked: int, step: Step, still: np.ndarray) -> HTML:
    """A slider that adds multiples of `find_step`'s step, and the attention of its first head."""
    heads = [{"layer": i, "head": head, "add": add.tolist()} for (i, head), add in step.items()]
    note = f"Drawings by {name}, asked for {asked}."
    return _with_models("steering", {name: model}, [still[:4]], note, value=asked, step=heads)


def flashes(others: Mapping[str, float], seed: int, trials: int = 60) -> HTML:
    """The comparison task for the reader, whose Weber fraction is then ranked among `others`."""
    table = comparison.deal(np.array(PAIRS), trials, seed, subjects=1, uses=1)
    layouts = comparison.arrays(table, 128, seed)
    images = np.concatenate([draw_dots(*each, 128) for each in layouts])
    shown = [
        {"centres": centres[0].round(1).tolist(), "radius": round(radii[0, 0], 3)}
        | dict(zip(("area", "hull"), comparison.features(image), strict=True))
        for (centres, radii), image in zip(layouts, images, strict=True)
    ]
    both = table[["image1", "image2"]].to_numpy()
    given: dict[str, Any] = {"kind": "flashes", "pairs": [[shown[i] for i in two] for two in both]}
    given["others"] = {name: round(w, 3) for name, w in others.items() if w >= 0}
    return _place([images[both[0]]], "One pair of arrays. Which has more dots?", given)
