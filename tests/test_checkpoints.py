import json
import os

import pytest
import safetensors.torch
import torch

import numlib
from numlib.files import storage


@pytest.fixture
def saved(tmp_path):
    path = tmp_path / "new folder" / "modèle.safetensors"
    numlib.save_model(numlib.PixelTransformer("S"), path)
    return path


def test_a_model_comes_back_whole(tmp_path, dots):
    model = numlib.PixelTransformer("S", [1, 3], init="random", seed=4)
    model.add_start(2, numlib.interpolate(model, 2))
    numlib.train(model, dots[:3], 3)
    numlib.save_model(model, str(tmp_path / "m"))
    loaded = numlib.load_model(tmp_path / "m")
    torch.testing.assert_close(loaded.state_dict(), model.state_dict(), atol=0, rtol=0)
    assert (loaded.numerosities, loaded.init, loaded.seed) == ((1, 2, 3), "random", 4)
    assert loaded.runs == model.runs and loaded.runs[0]["images"] == 3


@pytest.mark.parametrize("keep", [0, 5, 200, 50_000, -1])
def test_a_truncated_file_is_named(saved, keep):
    saved.write_bytes(saved.read_bytes()[:keep])
    with pytest.raises(ValueError, match=r"modèle.safetensors is truncated"):
        numlib.load_model(saved)


def test_a_flipped_bit_is_noticed(saved):
    content = bytearray(saved.read_bytes())
    content[-100] ^= 1
    saved.write_bytes(content)
    with pytest.raises(ValueError, match="checksum"):
        numlib.load_model(saved)


def test_foreign_files_are_named(tmp_path):
    path, tensors = tmp_path / "file", {"w": torch.ones(2)}
    newer = {"numlib": json.dumps({"format": 99})}
    for write, message in [
        (lambda: torch.save(tensors, path), "not a safetensors checkpoint"),
        (lambda: safetensors.torch.save_file(tensors, path), "not a numlib checkpoint"),
        (lambda: safetensors.torch.save_file(tensors, path, newer), "format 99.*Upgrade"),
        (lambda: storage.write(path, "ResNet18", tensors), "holds a ResNet18"),
        (lambda: storage.write(path, "PixelTransformer", tensors), "does not hold the model"),
    ]:
        write()
        with pytest.raises(ValueError, match=message):
            numlib.load_model(path)


def test_an_unknown_name_lists_the_shipped_ones():
    with pytest.raises(FileNotFoundError, match=r"Unknown model 'unifrom'.*non-uniform"):
        numlib.load_model("unifrom")


def test_a_failed_write_keeps_the_old_file(saved, monkeypatch):
    def full(_):
        raise OSError("No space left on device")

    content = saved.read_bytes()
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space"):
        numlib.save_model(numlib.PixelTransformer("M"), saved)
    assert saved.read_bytes() == content
    assert list(saved.parent.iterdir()) == [saved]
