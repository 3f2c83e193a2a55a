import gc
import sys
import warnings

import pytest
import torch
from warm_kernels import Kernel

import numlib


@pytest.fixture(scope="session")
def dots():
    return numlib.make_dataset("uniform", 16, seed=7)


@pytest.fixture
def rough_model():
    """Builds a model whose every weight matters: no zero bias, no unit gain, sharp attention."""

    def build(size="S", seed=0, **options):
        model = numlib.PixelTransformer(size, init="random", seed=seed, **options)
        noise = torch.Generator().manual_seed(seed)
        with torch.no_grad():
            for weight in model.parameters():
                weight += 0.15 * torch.randn(weight.shape, generator=noise)
        return model

    return build


@pytest.fixture
def warm_kernels(monkeypatch):
    if sys.platform == "linux":  # where it is safe to fork
        monkeypatch.setattr("jupyter_client.provisioning.local_provisioner.launch_kernel", Kernel)


@pytest.fixture
def nbval():
    """Runs nbval in this process. It leaves a file open, which must not warn in a later test."""

    def run(path):
        code = pytest.main(["-q", "--nbval", "--nbval-current-env", str(path)])
        with warnings.catch_warnings(action="ignore", category=ResourceWarning):
            gc.collect()
        return code

    return run
