"""Models on disk: one safetensors file each, with its settings as JSON."""

import json
import os
import textwrap
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from numlib.files.storage import PRETRAINED, FilePath, read, write
from numlib.models import base, edits
from numlib.models.base import Model
from numlib.models.engine import mode
from numlib.models.painters import GAN, VAE, Diffusion
from numlib.models.strips import StripTransformer
from numlib.models.tally import TallyTransformer
from numlib.models.transformer import PixelTransformer
from numlib.stimuli.datasets import make_dataset

# A file holds the first of these whose mark it bears.
KINDS = (VAE, GAN, Diffusion, StripTransformer, TallyTransformer, PixelTransformer)
ROUNDING = 5e-3  # in log-probability, between devices
TRAINING = "training/"  # begins the names of tensors that only a resumed run needs


def _kind(marks: Mapping[str, Any]) -> type[Model]:
    return next(kind for kind in KINDS if kind.mark.items() <= marks.items())


def _build(description: Mapping[str, Any], weights: Mapping[str, Tensor]) -> Model:
    kind: Any = _kind(description)
    model = kind(**{name: value for name, value in description.items() if name not in kind.mark})
    model.load_state_dict(weights)
    return model


def describe(model: Model) -> dict[str, Any]:
    """What builds this model afresh: the mark of its class, and its arguments."""
    return model.mark | model.arguments()


def _answers(model: Model, starts: int = 1) -> Tensor:
    """The model's answers to one image of dots, after each of its first `starts`."""
    vectors = model.starts[:starts].detach()
    trial = make_dataset(size=1, numerosities=[5], side=model.side)
    image = torch.tensor(trial.images, device=vectors.device)
    with mode(model, training=False):
        return model.answers(image.repeat(len(vectors), 1, 1), vectors)


def check_rebuildable(model: Model, advice: str = "Keep") -> None:
    """Refuse a model that would come back from a file as another function."""
    weights, edit, reason = model.state_dict(), edits.find(model), None
    if not all(tensor.isfinite().all() for tensor in weights.values()):
        raise ValueError("The model has weights that are NaN or infinite.")
    try:
        twin = _build(json.loads(json.dumps(describe(model))), weights)
    except (RuntimeError, TypeError, ValueError) as error:
        reason = f"no arguments build its parts ({textwrap.shorten(str(error), 200)})"
    else:
        starts = len(model.starts) if edit else 1  # an edit may act on one request alone
        slack = 1e-6 if model.starts.is_cpu and model.starts.dtype == torch.float32 else ROUNDING
        same = torch.allclose(_answers(model, starts), _answers(twin, starts), atol=slack)
        if not same or edits.find(twin):  # a patched class changes the twin too
            reason = edit or "a part has settings of its own"
    if reason:
        raise ValueError(
            f"This model cannot be saved, because it would not load as the same function: {reason}."
            f" {advice} its weights with torch.save(model.state_dict(), path). To have it back, "
            "build it again with your own code, and call model.load_state_dict(torch.load(path))."
        )
    if edit:
        warnings.warn(
            f"The file will hold the weights, but not that {edit}. That made no difference on a "
            "trial image.",
            stacklevel=3,
        )


def write_model(model: Model, path: FilePath, extra: Mapping[str, Tensor], **settings: Any) -> None:
    tensors = model.state_dict() | {TRAINING + name: tensor for name, tensor in extra.items()}
    settings |= {"model": describe(model), "architecture": model.architecture()}
    settings |= {"runs": model.runs, "descent": model.descent}
    if model.unfinished:
        settings["settings"] = model.unfinished
    write(path, "PixelTransformer", tensors, **settings)


def read_model(path: Path) -> tuple[Model, dict[str, Tensor], dict[str, Any]]:
    """The model, any training tensors beside it, and the file's settings."""
    tensors, header = read(path, "PixelTransformer")
    extra = {k.removeprefix(TRAINING): tensors.pop(k) for k in [*tensors] if k.startswith(TRAINING)}
    try:
        model = _build(dict(header["model"]), tensors)
        model.runs, model.unfinished = header["runs"], header.get("settings")
        model.descent = header.get("descent")
    except (KeyError, RuntimeError, TypeError, ValueError) as error:
        raise ValueError(f"{path} does not hold the model that it describes ({error}).") from None
    if not all(tensor.isfinite().all() for tensor in tensors.values()):
        raise ValueError(f"{path} has weights that are NaN or infinite.")
    if "answers" in header and not torch.allclose(
        _answers(model)[0].mean(0), torch.tensor(header["answers"]), atol=ROUNDING
    ):
        warnings.warn(
            f"{path} now computes another function than when it was saved. numlib's source or a "
            "function of PyTorch was edited, then or since.",
            stacklevel=3,
        )
    return model, extra, header


def save_model(model: Model, path: FilePath) -> None:
    """Write the weights, the architecture and the record of training to one file.

    Raises:
        ValueError: `load_model` could not rebuild this model, as after a hook or an adapter.
    """
    base.check(model)
    check_rebuildable(model)
    write_model(model, path, {}, answers=_answers(model)[0].mean(0).tolist())


def shipped_names() -> list[str]:
    return sorted(path.stem for path in (PRETRAINED / "models").glob("*.safetensors"))


def locate(name: FilePath) -> Path:
    """The file that a shipped name or a path stands for."""
    if name in shipped_names():
        return PRETRAINED / "models" / f"{name}.safetensors"
    return Path(os.path.expanduser(name))  # noqa: PTH111 - Path.expanduser raises on "~text"


def load_model(name: FilePath) -> Any:
    """Load a shipped model by name, or a saved model or training checkpoint by path."""
    if not isinstance(name, str | os.PathLike):
        raise TypeError(f"load_model takes a shipped name or a path, not {type(name).__name__}.")
    path = locate(name)
    if not path.is_file():
        raise FileNotFoundError(
            f"Unknown model '{name}': it is not a file, and the shipped models are "
            f"{', '.join(shipped_names())}."
        )
    return read_model(path)[0]
