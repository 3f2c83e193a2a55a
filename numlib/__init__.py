"""How neural networks learn number: the library under the book."""

from numlib.checkpoints import load_model, save_model
from numlib.datasets import Dataset, make_dataset
from numlib.generation import generate
from numlib.likelihood import nll, reconstruct
from numlib.recipes import Recipe
from numlib.training import train
from numlib.transformer import PixelTransformer
from numlib.version import __version__
