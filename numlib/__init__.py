"""How neural networks learn number: the library under the book."""

from numlib.blobs import count_blobs, measure
from numlib.checkpoints import load_model, save_model
from numlib.counters import count_area, count_resnet
from numlib.datasets import Dataset, make_dataset
from numlib.generation import generate
from numlib.likelihood import nll, reconstruct
from numlib.number_line import extrapolate, interpolate
from numlib.recipes import Recipe
from numlib.training import train
from numlib.transformer import PixelTransformer
from numlib.version import __version__

__all__ = [
    "Dataset",
    "PixelTransformer",
    "Recipe",
    "__version__",
    "count_area",
    "count_blobs",
    "count_resnet",
    "extrapolate",
    "generate",
    "interpolate",
    "load_model",
    "make_dataset",
    "measure",
    "nll",
    "reconstruct",
    "save_model",
    "train",
]
