"""How neural networks learn number: the library under the book."""

from numlib.blobs import count_blobs, measure
from numlib.checkpoints import load_model, save_model
from numlib.counters import count_area, count_resnet
from numlib.datasets import Dataset, make_dataset
from numlib.generation import complete, generate
from numlib.give_n import score_give_n
from numlib.lab.stimuli import load_images
from numlib.lab.sweeps import sweep
from numlib.likelihood import nll, posterior, reconstruct
from numlib.number_line import extrapolate, interpolate
from numlib.quantifiers.words import load_word_vectors
from numlib.recipes import Recipe
from numlib.tally import TallyTransformer
from numlib.training import train
from numlib.transformer import PixelTransformer
from numlib.version import __version__

__all__ = [
    "Dataset",
    "PixelTransformer",
    "Recipe",
    "TallyTransformer",
    "__version__",
    "complete",
    "count_area",
    "count_blobs",
    "count_resnet",
    "extrapolate",
    "generate",
    "interpolate",
    "load_images",
    "load_model",
    "load_word_vectors",
    "make_dataset",
    "measure",
    "nll",
    "posterior",
    "reconstruct",
    "save_model",
    "score_give_n",
    "sweep",
    "train",
]
