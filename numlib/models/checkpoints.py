"""Models on disk: one safetensors file each, with its settings as JSON."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from torch import Tensor

from numlib import checks
from numlib.files.storage import PRETRAINED, FilePath, read, write
from numlib.models.tally import TallyTransformer
from numlib.models.transformer import PixelTransformer

TRAINING = "training/"  # begins the names of tensors that only a resumed run needs


def describe(model: PixelTransformer) -> dict[str, Any]:
    """What builds this model afresh. Only a `TallyTransformer` has the key `tally`."""
    return ({"tally": True} if isinstance(model, TallyTransformer) else {}) | {
        "size": model.size,
        "numerosities": list(model.numerosities),
        "init": model.init,
        "seed": model.seed,
    }


def write_model(
    model: PixelTransformer, path: FilePath, extra: Mapping[str, Tensor], **settings: Any
) -> None:
    tensors = model.state_dict() | {TRAINING + name: tensor for name, tensor in extra.items()}
    settings |= {"model": describe(model), "architecture": vars(model.shape), "runs": model.runs}
    if model.unfinished:
        settings["settings"] = model.unfinished
    write(path, "PixelTransformer", tensors, **settings)


def read_model(path: Path) -> tuple[PixelTransformer, dict[str, Tensor], dict[str, Any]]:
    """The model, any training tensors beside it, and the file's settings."""
    tensors, header = read(path, "PixelTransformer")
    extra = {k.removeprefix(TRAINING): tensors.pop(k) for k in [*tensors] if k.startswith(TRAINING)}
    try:
        arguments = dict(header["model"])
        build = TallyTransformer if arguments.pop("tally", False) else PixelTransformer
        model = build(**arguments)
        model.load_state_dict(tensors)
        model.runs, model.unfinished = header["runs"], header.get("settings")
    except (KeyError, RuntimeError, TypeError, ValueError) as error:
        raise ValueError(f"{path} does not hold the model that it describes ({error}).") from None
    if not all(tensor.isfinite().all() for tensor in tensors.values()):
        raise ValueError(f"{path} has weights that are NaN or infinite.")
    return model, extra, header


def save_model(model: PixelTransformer, path: FilePath) -> None:
    """Write the weights, the architecture and the record of training to one file."""
    checks.instance("model", model, PixelTransformer)
    write_model(model, path, {})


def shipped_names() -> list[str]:
    return sorted(path.stem for path in (PRETRAINED / "models").glob("*.safetensors"))


def locate(name: FilePath) -> Path:
    """The file that a shipped name or a path stands for."""
    if name in shipped_names():
        return PRETRAINED / "models" / f"{name}.safetensors"
    return Path(os.path.expanduser(name))  # noqa: PTH111 - Path.expanduser raises on "~text"


def load_model(name: FilePath) -> PixelTransformer:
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
