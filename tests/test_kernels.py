"""The kernels against the plain PyTorch model."""

import subprocess
import sys

import numpy as np
import pytest
import torch
from torch.nn import functional as F

import numlib
from numlib.models import backend

pytest.importorskip("numba")


@pytest.fixture(autouse=True)
def kernels_on(monkeypatch):
    monkeypatch.delenv("NUMLIB_BACKEND", raising=False)


@pytest.mark.parametrize("name", ["S", "M", "L", "uniform"])
def test_logits_loss_and_every_gradient(name, rough_model, dots):
    model = numlib.load_model(name) if name == "uniform" else rough_model(name)
    assert backend.kernels_for(model)
    images = torch.tensor(dots.images[[2, 7]])
    logits = backend.logits(model, images, model.starts[[2, 7]])
    loss = backend.loss(model, images, model.starts[[2, 7]])
    gradients = torch.autograd.grad(3 * loss, list(model.parameters()))

    model.double()
    true_logits = model(images, model.starts[[2, 7]])
    true_loss = F.cross_entropy(true_logits.flatten(0, 1), images.flatten().long())
    (3 * true_loss).backward()
    torch.testing.assert_close(logits.double(), true_logits.detach(), atol=1e-3, rtol=0)
    assert loss.item() == pytest.approx(true_loss.item(), rel=1e-5)
    for ours, (label, weight) in zip(gradients, model.named_parameters(), strict=True):
        assert (ours - weight.grad).norm() < 2e-3 * weight.grad.norm(), label


def test_attention_survives_huge_scores(rough_model, dots):
    model, images = rough_model(), torch.tensor(dots.images[:1])
    del model.layers[1:]
    with torch.no_grad():
        model.layers[0].qkv.weight[:32] *= 8  # scores in the hundreds, which overflow a bare exp
        expected = model(images, model.starts[:1])
    actual = backend.logits(model, images, model.starts[:1])
    torch.testing.assert_close(actual, expected, atol=2e-3, rtol=0)


def test_results_do_not_depend_on_the_thread_count(rough_model, dots):
    model, before, results = rough_model(), torch.get_num_threads(), []
    try:
        for threads in (1, 3):
            torch.set_num_threads(threads)
            loss = backend.loss(model, torch.tensor(dots.images[:3]), model.starts[:3])
            (gradient,) = torch.autograd.grad(loss, model.layers[0].qkv.weight)
            results.append((gradient.numpy(), numlib.generate(model, 2, 3)))
    finally:
        torch.set_num_threads(before)
    np.testing.assert_equal(*results)


def test_a_changed_model_goes_through_its_own_forward(rough_model, dots):
    class Blind(numlib.PixelTransformer):
        def forward(self, images, starts):
            return 0 * super().forward(images, starts)

    hooked = rough_model()
    hooked.head.register_forward_hook(lambda module, inputs, output: 0 * output)
    for model in (Blind("S"), hooked):
        assert numlib.nll(model, dots[:1]) == pytest.approx(np.log(16))


def test_everything_works_without_numba_or_plotting():
    script = """
import sys
sys.modules.update(dict.fromkeys(["numba", "matplotlib", "IPython", "papermill", "sklearn"]))
import numlib
model, data = numlib.PixelTransformer("S"), numlib.make_dataset(size=2)
before = numlib.nll(model, data)
numlib.train(model, data, 4)
assert numlib.nll(model, data) < before
assert numlib.generate(model, 1, 1).shape == (1, 32, 32)
"""
    subprocess.run([sys.executable, "-c", script], check=True)
