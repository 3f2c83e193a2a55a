"""Cardinals and quantifiers learned from scenes, after Pezzelle, Marelli & Bernardi (2017)."""

from functools import partial

from numlib import moved

__getattr__ = partial(moved.attribute, __name__)
