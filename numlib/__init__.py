"""How neural networks learn number: the library under the book."""

from functools import partial as _partial

from numlib import moved
from numlib.counters import count_area, count_resnet
from numlib.counters.blobs import count_blobs, measure
from numlib.files.drawings import measure_pictures
from numlib.files.folders import load_images
from numlib.files.vectors import load_word_vectors
from numlib.lab.sweeps import sweep
from numlib.models.checkpoints import load_model, save_model
from numlib.models.generation import complete, generate
from numlib.models.likelihood import nll, posterior, reconstruct
from numlib.models.number_line import extrapolate, interpolate
from numlib.models.recipes import Recipe
from numlib.models.strips import StripTransformer
from numlib.models.tally import TallyTransformer
from numlib.models.training import train
from numlib.models.transformer import PixelTransformer
from numlib.stimuli.datasets import Dataset, make_dataset
from numlib.tasks.choices import score_comparison
from numlib.tasks.comparison import compare, save_comparison
from numlib.tasks.estimation import estimate, score_estimation
from numlib.tasks.experiments import ask
from numlib.tasks.give_n import score_give_n
from numlib.version import __version__

__getattr__ = _partial(moved.attribute, __name__)
__all__ = [
    "Dataset",
    "PixelTransformer",
    "Recipe",
    "StripTransformer",
    "TallyTransformer",
    "__version__",
    "ask",
    "compare",
    "complete",
    "count_area",
    "count_blobs",
    "count_resnet",
    "estimate",
    "extrapolate",
    "generate",
    "interpolate",
    "load_images",
    "load_model",
    "load_word_vectors",
    "make_dataset",
    "measure",
    "measure_pictures",
    "nll",
    "posterior",
    "reconstruct",
    "save_comparison",
    "save_model",
    "score_comparison",
    "score_estimation",
    "score_give_n",
    "sweep",
    "train",
]
