import time
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import torch
from torch.nn import functional as F
from warm_kernels import start_script

import numlib
from numlib.files import storage
from numlib.models import checkpoints, training
from numlib.models.engine import seeded
from numlib.models.optimiser import orthogonalise
from numlib.models.recipes import RECIPES
from numlib.tasks import experiments


def small(**options):
    return numlib.PixelTransformer("S", layers=1, **options)


def same_weights(a, b):
    return storage.digest(a.state_dict()) == storage.digest(b.state_dict())


def test_the_fast_recipe_learns_and_logs(dots, capsys):
    model = small()
    before = numlib.nll(model, dots)
    history = numlib.train(model, dots, 82, validation=dots[:1])
    assert history["images"].iloc[-1] == 82
    assert history["validation_loss"].iloc[-1] == pytest.approx(numlib.nll(model, dots[:1]))
    assert numlib.nll(model, dots) < before - 0.2
    assert model.runs[0]["data"]["kind"] == "uniform"
    assert "82/82" in capsys.readouterr().err


def test_the_paper_recipe_is_plain_adam(dots):
    data, ours, plain = dots[:2], small(init="random"), small(init="random")
    numlib.train(ours, data, 6, recipe="paper", validation=data)
    adam, images = torch.optim.Adam(plain.parameters(), lr=0.003), torch.tensor(data.images)
    for _ in range(3):
        adam.zero_grad()
        F.cross_entropy(plain(images, plain.starts[:2]).mT, images.flatten(1).long()).backward()
        adam.step()
    assert numlib.nll(ours, data) == pytest.approx(numlib.nll(plain, data), rel=1e-4)


def test_schedules():
    paces = [RECIPES["paper"].pace(16_000 * epoch, 16_000, 1e9) for epoch in (0, 24, 25, 50)]
    assert paces == pytest.approx([1, 1, 0.1, 0.01])
    paces = [RECIPES["fast"].pace(seen, 16_000, 10_000) for seen in (0, 196, 2_000, 6_000, 10_000)]
    assert paces == pytest.approx([0.02, 1, 1, 0.5, 0])


def test_the_paper_recipe_stops_after_five_epochs_without_a_gain(dots, monkeypatch):
    scores = iter([1.0, 0.9, 0.8995, 0.95, 0.8991, 0.9, 0.8992, 0.1])
    monkeypatch.setattr(training, "nll", lambda *_: next(scores))
    model, heads = small(), []
    history = numlib.train(
        model,
        dots[:1],
        recipe="paper",
        validation=dots,
        watch=lambda model, _: heads.append(model.head.weight.detach().clone()),
    )
    assert len(history) == 7
    assert torch.equal(model.head.weight, heads[1])
    assert model.runs[0]["validation_loss"] == 0.9


@pytest.mark.parametrize("shape", [(32, 128), (128, 32)])
def test_muon_keeps_directions_and_evens_out_their_lengths(shape):
    update = torch.randn(2, *shape, generator=torch.Generator().manual_seed(0))
    u, _, vh = torch.linalg.svd(update, full_matrices=False)
    core = u.mT @ orthogonalise(update) @ vh.mT / max(1, shape[0] / shape[1]) ** 0.5
    lengths = core.diagonal(dim1=1, dim2=2)
    torch.testing.assert_close(core, lengths.diag_embed(), atol=1e-4, rtol=0)
    assert lengths.min() > 0.6 and lengths.max() < 1.25


def test_frozen_weights_stay(dots):
    model, before = small().requires_grad_(False), small()
    model.starts.requires_grad_(True)
    numlib.train(model, dots, 4)
    now = model.state_dict()
    assert [k for k, v in before.state_dict().items() if not torch.equal(v, now[k])] == ["starts"]


@pytest.mark.slow
def test_kill_and_resume_gives_the_same_weights(tmp_path):
    path, stalled = tmp_path / "state.safetensors", tmp_path / "stalled"
    script = f"""
import pathlib, time, numlib
def stall(model, images):
    if images >= 12:
        pathlib.Path({str(stalled)!r}).touch()
        time.sleep(600)
data = numlib.make_dataset(size=6)
numlib.train(numlib.PixelTransformer("S", layers=1), data, 24, recipe="paper", validation=data[:1],
             checkpoint={str(path)!r}, watch=stall)
"""
    child = start_script(script, tmp_path)
    while not stalled.exists() and child.is_alive():
        time.sleep(0.05)
    child.kill()
    child.join()
    assert stalled.exists()

    data, resumed, unbroken, seen = numlib.make_dataset(size=6), small(), small(), []
    options = {"recipe": "paper", "validation": data[:1]}
    history = numlib.train(
        resumed, data, 24, checkpoint=path, watch=lambda _, n: seen.append(n), **options
    )
    expected = numlib.train(unbroken, data, 24, **options)
    assert seen[0] == 12  # it did not start again
    assert same_weights(resumed, unbroken)
    columns = ["images", "loss", "validation_loss"]
    assert history[columns].equals(expected[columns])


def test_saves_fall_between_logs_too(dots, tmp_path, monkeypatch):
    saved, write = [], checkpoints.write_model

    def spy(*arguments, **settings):
        saved.append(settings["progress"]["seen"])
        write(*arguments, **settings)

    monkeypatch.setattr(training, "SAVE_EVERY", -1)
    monkeypatch.setattr(checkpoints, "write_model", spy)
    recipe = numlib.Recipe(batch=1, schedule="epochs")
    numlib.train(small(), dots, 3, recipe=recipe, checkpoint=tmp_path / "state")
    assert set(saved) == {0, 1, 2, 3}


def test_a_finished_run_is_not_repeated_and_another_is_refused(dots, tmp_path):
    path, model = tmp_path / "state", small()
    history = numlib.train(model, dots, 4, checkpoint=path)
    content, trained_otherwise = path.read_bytes(), small()
    numlib.train(trained_otherwise, dots, 1)
    for arguments, options, cause in [
        ((small(), dots[:8], 4), {}, "data"),
        ((small(), dots, 8), {}, "budget"),
        ((small(), dots, 4, 1), {}, "seed"),
        ((small(), dots, 4), {"recipe": numlib.Recipe(rate=0.1)}, "recipe"),
        ((small(seed=1), dots, 4), {}, "model"),
        ((trained_otherwise, dots, 4), {}, "model"),
        ((small(dropout=0.1), dots, 4), {}, "model"),
    ]:
        with pytest.raises(ValueError, match=f"different {cause},"):
            numlib.train(*arguments, checkpoint=path, **options)
    assert path.read_bytes() == content
    assert numlib.train(model, dots, 4, checkpoint=path).equals(history)
    assert len(model.runs) == 1
    assert same_weights(model, numlib.load_model(path))


def test_a_model_part_way_through_a_run_is_counted_by_that_runs_counter(dots, tmp_path):
    model, state, snapshot = small(), tmp_path / "state", tmp_path / "snapshot"
    numlib.train(model, numlib.make_dataset("non-uniform", 8), 1)

    def stop(model, _):
        numlib.save_model(model, snapshot)
        raise KeyboardInterrupt

    assert experiments.counter_name(model) == "ResNet"
    with pytest.raises(KeyboardInterrupt):
        numlib.train(model, dots, 8, checkpoint=state, watch=stop)
    stopped = model, numlib.load_model(state), numlib.load_model(snapshot)
    assert [experiments.counter_name(each) for each in stopped] == ["area"] * 3
    numlib.train(model, dots, 8, checkpoint=state)
    assert model.unfinished is None and len(model.runs) == 2


def test_a_saved_model_is_not_overwritten_as_a_checkpoint(dots, tmp_path):
    numlib.save_model(small(), tmp_path / "model")
    with pytest.raises(ValueError, match="no training state"):
        numlib.train(small(), dots, 4, checkpoint=tmp_path / "model")


@pytest.mark.parametrize(("rate", "budget"), [(1e3, 2), (1e3, 40), (1e30, 40)])
def test_a_diverging_run_keeps_its_last_good_weights(rate, budget, dots, tmp_path):
    model, path = small(), tmp_path / "state"
    recipe = replace(RECIPES["paper"], rate=rate, batch=2, patience=None)
    with pytest.raises(FloatingPointError, match="diverged"):
        numlib.train(model, dots, budget, recipe=recipe, checkpoint=path)
    assert same_weights(model, numlib.load_model(path))
    assert numlib.nll(model, dots[:1]) < 2 * np.log(16)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda d: numlib.train(small(numerosities=[1, 3]), d), "no start vector for 2"),
        (lambda d: numlib.train(small(), d, -5), "budget must be at least 1"),
        (lambda d: numlib.train(small(), d, recipe="quick"), "Unknown recipe"),
        (lambda d: numlib.train(small(), d, recipe="paper"), "validation="),
        (lambda d: numlib.train(small(), d.images), "numlib.Dataset"),
        (lambda d: numlib.train(small().requires_grad_(False), d), "frozen"),
        (lambda d: numlib.Recipe(batch=0), "batch"),
        (lambda d: numlib.Recipe(rate="1e-3"), "rate must be a number"),
    ],
)
def test_bad_requests_name_their_cause(call, message, dots):
    with pytest.raises((TypeError, ValueError), match=message):
        call(dots)


def interrupted(model, data, path, monkeypatch, steps=2):
    """Stop a run of 8 images between two saves, as Ctrl-C would."""
    step, left = training.Optimiser.step, iter(range(steps))

    def stopping(*arguments):
        step(*arguments)
        if next(left) == steps - 1:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(training.Optimiser, "step", stopping)
        numlib.train(model, data, 8, checkpoint=path)
    return model


@pytest.mark.slow
def test_a_checkpoint_resumes_over_its_runs_weights_and_no_others(dots, tmp_path, monkeypatch):
    fresh, dots = partial(small, numerosities=[1], heads=1, dropout=0.2), dots[[0, 8]]
    path, kept, unbroken = tmp_path / "state", tmp_path / "kept", fresh()
    numlib.train(unbroken, dots, 8)
    stopped = interrupted(fresh(), dots, path, monkeypatch)
    numlib.save_model(stopped, kept)
    content = path.read_bytes()
    assert not same_weights(stopped, numlib.load_model(path))

    for make in (fresh, lambda: numlib.load_model(kept)):
        lesioned = make()
        lesioned.layers[0].mix.weight.data[:, :8] = 0
        with pytest.raises(ValueError, match="different model weights"):
            numlib.train(lesioned, dots, 8, checkpoint=path)
        assert not lesioned.layers[0].mix.weight[:, :8].any() and path.read_bytes() == content

    rounded = fresh()  # as another processor would make it
    rounded.positions.data *= 1 + 2e-7
    for model in (rounded, stopped, numlib.load_model(kept), numlib.load_model(path)):
        path.write_bytes(content)
        numlib.train(model, dots, 8, checkpoint=path)
        assert same_weights(model, unbroken)


@pytest.mark.skipif(not torch.accelerator.is_available(), reason="needs a GPU")
def test_a_model_runs_on_the_gpu_that_it_was_put_on(dots, tmp_path):
    model = small(dropout=0.1).to(torch.accelerator.current_accelerator())
    numlib.train(model, dots, 8, checkpoint=tmp_path / "state", validation=dots)
    assert not model.starts.is_cpu
    on_cpu = numlib.load_model(tmp_path / "state")
    assert numlib.nll(model, dots) == pytest.approx(numlib.nll(on_cpu, dots), rel=1e-3)
    assert (numlib.generate(model, 1, 2) == numlib.generate(on_cpu, 1, 2))[:, :2].all()


@pytest.mark.skipif(torch.cuda.device_count() < 2, reason="needs two GPUs")
def test_the_gpu_that_is_seeded_is_the_models():
    draws, second = [], torch.device("cuda", 1)
    for _ in range(2):
        torch.rand(1, device=second)
        with seeded(3, second):
            draws.append(torch.rand(4, device=second))
    assert torch.equal(*draws)
