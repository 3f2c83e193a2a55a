"""Models on disk: one safetensors file each, with its settings as JSON. Never pickle."""

import hashlib
import json
import os
import uuid
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import safetensors
import safetensors.torch
from torch import Tensor

from numlib import checks
from numlib.tally import TallyTransformer
from numlib.transformer import PixelTransformer

FORMAT = 1
MAX_BYTES = 256 * 2**20  # size L with its training state takes 9 MB
PRETRAINED = Path(__file__).parent / "pretrained"
TRAINING = "training/"  # begins the names of tensors that only a resumed run needs

FilePath = str | os.PathLike[str]


def write_atomically(path: Path, content: bytes) -> None:
    """Leave either the old file or the new one, whenever the process dies."""
    if path.is_dir():
        raise IsADirectoryError(f"{path} is a folder. Name a file in it.")
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.partial")
    try:
        with partial.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def digest(tensors: Mapping[str, Tensor]) -> str:
    """A short hash of named tensors, by which tables name the weights they were made from."""
    sha = hashlib.sha256()
    for name in sorted(tensors):
        sha.update(name.encode() + tensors[name].detach().cpu().numpy().tobytes())
    return sha.hexdigest()[:16]


def write(path: FilePath, kind: str, tensors: Mapping[str, Tensor], **settings: Any) -> None:
    tensors = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    header = {"format": FORMAT, "kind": kind, "sha256": digest(tensors), **settings}
    content = safetensors.torch.save(tensors, {"numlib": json.dumps(header)})
    write_atomically(Path(path).expanduser(), content)


def read(path: Path, kind: str) -> tuple[dict[str, Tensor], dict[str, Any]]:
    """The tensors and settings of one of our files, once it has proved whole."""
    if path.stat().st_size > MAX_BYTES:
        raise ValueError(f"{path} is over {MAX_BYTES >> 20} MB, too large for a numlib checkpoint.")
    try:
        with safetensors.safe_open(path, "pt") as file:
            header = json.loads((file.metadata() or {}).get("numlib", "null"))
            # Copies, so that the file is not held open and can be replaced.
            tensors = {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118
    except (safetensors.SafetensorError, json.JSONDecodeError) as error:
        raise ValueError(
            f"{path} is truncated, damaged or not a safetensors checkpoint ({error})."
        ) from None
    if not isinstance(header, dict):
        raise ValueError(f"{path} is a safetensors file, but not a numlib checkpoint.")
    if header.get("format") != FORMAT:
        raise ValueError(
            f"{path} has checkpoint format {header.get('format')}, and this numlib reads format "
            f"{FORMAT}. Upgrade numlib."
        )
    if header.get("kind") != kind:
        raise ValueError(f"{path} holds a {header.get('kind')}, not a {kind}.")
    if header.get("sha256") != digest(tensors):
        raise ValueError(f"{path} is damaged: its weights do not match their checksum.")
    return tensors, header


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
