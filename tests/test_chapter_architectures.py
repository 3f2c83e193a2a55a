"""The code that `architectures` shows is the code that made the shipped runs."""

import torch
from in_process import cells

import numlib
from numbook.plan import ARCHITECTURES
from numlib.models import painters
from numlib.models.engine import seeded


def test_its_networks_and_its_loss_are_those_that_ship():
    names = {"numlib": numlib, "seed": 0, **vars(painters)}
    source = next(cell.source for cell in cells("architectures") if cell.id.endswith("build"))
    exec(source.partition("\nif ")[0], names)
    shown = names["generators"]
    shipped = {kind: runs[0].untrained() for kind, runs in ARCHITECTURES.items()}
    assert list(shown) == list(shipped)
    for kind, model in shipped.items():
        assert isinstance(shown[kind], type(model))
        assert shown[kind].arguments() == model.arguments()
    ink, losses = painters.to_cells(torch.tensor(numlib.make_dataset(size=8).images) / 15), []
    for model in (shown["diffusion"], shipped["diffusion"]):
        with seeded(0):
            losses.append(model.loss(ink, model.starts))
    torch.testing.assert_close(*losses)
