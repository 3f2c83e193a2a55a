"""Turn a folder of `<concept>/*.jpg` into one visual centroid per concept."""

import argparse
import gzip
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from tqdm.auto import tqdm

from numlib.files import pictures

MODEL = "microsoft/resnet-50"
LAYERS = ("logits", "pooled")
BATCH = 8


def photo_features(
    folder: str | Path, model: str = MODEL, layer: str = "logits"
) -> dict[str, np.ndarray]:
    """Each concept's mean feature vector. `model` is a Hugging Face name or a local folder."""
    if layer not in LAYERS:
        raise ValueError(f"layer must be 'logits' or 'pooled', not {layer!r}.")
    photos = find_photos(folder)
    encode = encoder(model, layer)
    centroids = {}
    for concept, paths in tqdm(photos.items(), unit="concept", disable=None):
        batches = (paths[i : i + BATCH] for i in range(0, len(paths), BATCH))
        features = [encode([read_photo(path) for path in batch]) for batch in batches]
        centroids[concept] = np.concatenate(features).mean(axis=0)
    return centroids


def find_photos(folder: str | Path) -> dict[str, list[Path]]:
    """Each concept's photographs, all decoded once so that faults show before the slow part."""
    folder = Path(folder).expanduser()
    if not folder.is_dir():
        raise FileNotFoundError(f"{folder} is not a folder.")
    photos: dict[str, list[Path]] = {}
    faults = []
    for entry in pictures.visible(folder):
        if not entry.is_dir():
            if pictures.is_picture(entry):
                faults.append(f"{entry.name}: not inside a concept's folder")
            continue
        concept = "_".join(entry.name.split())  # a space ends the name in a vector file
        if concept in photos:
            faults.append(f"{entry.name}: a second folder for the concept {concept}")
        photos[concept] = pictures.visible(entry)
        if not photos[concept]:
            faults.append(f"{entry.name}: no photographs")
        for path in photos[concept]:
            try:
                read_photo(path)
            except ValueError as error:
                faults.append(f"{path.relative_to(folder)}: {error}")
    if faults:
        raise ValueError("\n  ".join([f"Mend or remove these in {folder}:", *faults]))
    if not photos:
        raise ValueError(f"{folder} has no concepts. Give each a folder, as in dog/1.jpg.")
    return photos


def read_photo(path: Path) -> Image.Image:
    """A photograph as a viewer shows it: upright, in RGB, on white where it is transparent."""
    stored = pictures.open_picture(path)
    if pictures.is_deep(stored):  # the file does not say which level is white
        raise ValueError("more than 8 bits of grey; save it with 8")
    upright = stored.convert("RGBA")
    return Image.alpha_composite(Image.new("RGBA", upright.size, "white"), upright).convert("RGB")


def save_features(features: Mapping[str, np.ndarray], path: str | Path) -> None:
    """Write word2vec's text format to four significant figures, gzipped if the name ends .gz."""
    width = len(next(iter(features.values())))
    rows = (" ".join([name, *(f"{x:.4g}" for x in row)]) for name, row in features.items())
    text = "\n".join([f"{len(features)} {width}", *rows, ""]).encode("utf-8")
    path = Path(path)
    path.write_bytes(gzip.compress(text, mtime=0) if path.suffix == ".gz" else text)


def encoder(model: str, layer: str, **options: Any) -> Callable[[list[Image.Image]], np.ndarray]:
    """A function from pictures to one layer's features. `options` go to the model's processor."""
    import torch

    try:
        from transformers import AutoImageProcessor, AutoModel, AutoModelForImageClassification
    except ImportError as error:
        raise ImportError(
            'Reading photographs needs transformers. In numlib\'s folder: pip install ".[photos]"'
        ) from error

    loader = AutoModelForImageClassification if layer == "logits" else AutoModel
    network, loading = loader.from_pretrained(model, use_safetensors=True, output_loading_info=True)
    # transformers fills missing weights with random numbers, which would pass for features.
    if any(not key.endswith("num_batches_tracked") for key in loading["missing_keys"]):
        other = next(name for name in LAYERS if name != layer)
        raise ValueError(f"{model} has no trained weights for the layer {layer!r}. Try {other!r}.")
    processor = AutoImageProcessor.from_pretrained(model, backend="pil", **options)
    network = getattr(network, "vision_model", network)  # the half of SigLIP that sees

    def encode(photos: list[Image.Image]) -> np.ndarray:
        with torch.inference_mode():
            output = network(**processor(photos, return_tensors="pt"))
        features = output.logits if layer == "logits" else output.pooler_output
        return features.flatten(1).float().numpy()

    return encode


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser("python -m numlib.quantifiers.photos", description=__doc__)
    parser.add_argument("folder", type=Path, help="holds one folder of photographs per concept")
    parser.add_argument("output", type=Path, help="the file to write, such as features.txt")
    parser.add_argument("--model", default=MODEL, help="a Hugging Face name or a local folder")
    parser.add_argument("--layer", default="logits", choices=LAYERS)
    parser.add_argument("--overwrite", action="store_true", help="replace an existing output")
    options = parser.parse_args(arguments)
    if not options.output.name.endswith((".txt", ".txt.gz")):
        parser.error(f"The output's name must end in .txt or .txt.gz, unlike {options.output}.")
    if options.output.exists() and not options.overwrite:
        parser.error(f"{options.output} exists. Choose another name, or add --overwrite.")
    try:
        options.output.parent.mkdir(parents=True, exist_ok=True)
        features = photo_features(options.folder, options.model, options.layer)
        save_features(features, options.output)
    except (ImportError, OSError, ValueError) as error:
        parser.exit(1, f"{error}\n")
    print(f"Wrote {len(features)} concepts to {options.output}")


if __name__ == "__main__":
    main()
