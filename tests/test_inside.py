import copy
import re
from pathlib import Path

import numpy as np
import pytest
import torch
from torch.nn import functional as F

import numlib
from numlib.files.storage import digest
from numlib.models import steering
from numlib.tasks.experiments import counter_name

OWN = {"layers": 2, "heads": 3, "width": 12, "activation": "gelu", "dropout": 0.3}
SMALL = {"layers": 2, "hidden": 16}
hooked = pytest.mark.filterwarnings("ignore:This model runs through its own forward")


def forward(model, images, starts):
    with torch.no_grad():
        return model(torch.tensor(images), torch.tensor(starts))


@pytest.mark.parametrize("options", [SMALL, OWN | {"last_norm": True}])
@torch.no_grad()
def test_a_record_equals_the_equations_and_rebuilds_the_logits(rough_model, dots, options):
    model, images = rough_model(**options).train(), dots.images[2:4]
    inside = numlib.record(model, images, [3, 4])
    assert all(part.training for part in model.modules())
    pixels = model.pixels[torch.tensor(images).flatten(1)[:, :-1].long()]
    h = torch.cat([model.starts[2:4, None], pixels], 1) + model.positions
    assert torch.equal(inside.embedding, h)
    for i, layer in enumerate(model.layers):
        q, k, v = (x.chunk(layer.heads, -1) for x in layer.qkv(h).chunk(3, -1))
        for head in range(layer.heads):
            weights = (q[head] @ k[head].mT / q[head].shape[-1] ** 0.5).double().exp().tril()
            weights = (weights / weights.sum(-1, keepdim=True)).float()
            assert torch.allclose(inside.attention[i][:, head], weights, atol=1e-5)
            assert torch.allclose(inside.heads[i][:, head], weights @ v[head], atol=1e-4)
        h = layer.norm1(h + layer.mix(torch.cat(inside.heads[i].unbind(1), -1)))
        h = layer.norm2(h + layer.down(getattr(F, layer.activation)(layer.up(h))))
        assert torch.allclose(inside.residual[i], h, atol=1e-4)
    assert torch.allclose(model.head(model.last_norm(h)), inside.logits, atol=1e-4)
    assert torch.equal(inside.logits, forward(model.eval(), images, [3, 4]))


@torch.no_grad()
def test_a_head_built_to_seek_ink_is_seen_to_look_at_that_pixel():
    model, image = numlib.PixelTransformer("S", layers=1), np.zeros((1, 32, 32), np.uint8)
    qkv, image[0, 5, 31] = model.layers[0].qkv, 15
    for weight in (model.pixels, model.positions, model.starts, qkv.weight, qkv.bias):
        weight.zero_()
    model.pixels[15, 0], qkv.weight[16, 0], qkv.bias[0] = 1, 1, 100
    inside = numlib.record(model, image, 1)
    assert inside.looks_at(0, 0, 6, 0)[0, 5, 31] == pytest.approx(1)
    before = inside.looks_at(0, 0, 5, 31)  # which cannot see itself, and so looks evenly
    assert before[0, 5, 31] == 0 and before.sum() == pytest.approx(191 / 192)
    assert inside.residual[0][0, inside.places].shape == (32, 32, 16)


def test_starts_come_in_any_form(rough_model, dots):
    model = rough_model(**SMALL)
    vector, logits = model.start_token(3), forward(model, dots.images[:2], [3, 3])
    for starts in (3, np.int64(3), np.array([3, 3]), vector, vector.repeat(2, 1), [vector, 3]):
        assert torch.equal(numlib.record(model, dots[:2], starts, attention=False).logits, logits)


def test_what_cannot_be_recorded_is_refused(dots):
    model, blank = numlib.PixelTransformer(), np.zeros((280, 32, 32), np.uint8)
    for images, starts, options, said in [
        (blank[:15], 1, {}, "1 GB: 14 images"),
        (blank, 1, {"attention": False}, "1 GB: 267 images"),
        (blank[:0], 1, {}, "needs an image"),
        (blank[:3], [1, 2], {}, "3 images, but 2 starts"),
        (blank[:1], 9, {}, "no start vector for 9"),
        (np.zeros((1, 64, 64), int), 1, {}, "32 px"),
    ]:
        with pytest.raises(ValueError, match=said):
            numlib.record(model, images, starts, **options)
    model.layers[0].attend = own = lambda q, k, v: v
    with pytest.raises(ValueError, match="own way to attend"):
        numlib.record(model, dots[:1], 1)
    assert model.layers[0].attend is own and not model.layers[0]._forward_hooks
    model.layers[1] = model.layers[2]
    with pytest.raises(ValueError, match="each once"):
        numlib.record(model, dots[:1], 1)


@pytest.mark.parametrize("options", [SMALL, OWN])
def test_a_patch_carries_what_it_names_and_no_more(rough_model, dots, options):
    model = rough_model(**options)

    def run():
        return numlib.record(model, dots[:2], [1, 2], attention=False)

    own, donor = run(), numlib.record(model, dots[4:6], [5, 6], attention=False)
    for head in (None, 1):
        with numlib.patch(model, own, 0, head):
            assert torch.equal(run().logits, own.logits)
    with numlib.patch(model, donor, 0):
        assert torch.equal(forward(model, dots.images[:2], [1, 2]), donor.logits)
    with numlib.patch(model, donor, 1, 1, donor.places[20:]):
        mixed, expected = run(), own.heads[1].clone()
    expected[:, 1, 640:] = donor.heads[1][:, 1, 640:]
    assert torch.equal(mixed.heads[1], expected)
    assert (mixed.logits != own.logits).any(2).tolist() == [[False] * 640 + [True] * 384] * 2
    assert torch.equal(run().logits, own.logits)


@hooked
@pytest.mark.slow
def test_a_patch_acts_while_the_model_draws_and_keeps_the_cache(rough_model):
    model, passes = rough_model(**SMALL).train(), []
    own, other = numlib.generate(model, 2, 1, seed=1), numlib.generate(model, 7, 1, seed=1)
    model.head.register_forward_hook(lambda _, given, out: passes.append(out.shape[1]))
    with numlib.patch(model, numlib.record(model, own, 2), 1, 0):
        assert (numlib.complete(model, 2, own[:, :9], seed=1) == own).all()
    donor = numlib.record(model, other, 7)
    with numlib.patch(model, donor, 1, places=donor.places[16:]):
        drawn = numlib.generate(model, 2, 1, seed=1)
    assert (drawn[:, :16] == own[:, :16]).all() and (drawn[:, 16:] == other[:, 16:]).all()
    assert (own[:, 16:] != other[:, 16:]).any()
    assert passes.count(1024) == 2 + 2 * 3  # the records; and no drawing had to be mended


@hooked
def test_a_patch_that_does_not_fit_is_refused(rough_model, dots):
    model = rough_model(**SMALL)
    donor = numlib.record(model, dots[:2], 1, attention=False)
    for given, said in [
        ((model, donor, 2), "layer must be at most 1"),
        ((model, donor, 0, 2), "head must be at most 1"),
        ((rough_model(**OWN), donor, 0), "another shape"),
        ((model, donor, 0), "while the model draws, it must have one"),
    ]:
        with pytest.raises(ValueError, match=said), numlib.patch(*given):
            numlib.generate(model, 1, 3)


@pytest.mark.slow
def test_a_model_with_no_count_is_not_steered():
    untrained, blank = (numlib.PixelTransformer("S", layers=1) for _ in range(2))
    blank.head.bias.data[0] = 100
    for model in (untrained, blank, numlib.PixelTransformer("S", [3])):
        with pytest.raises(ValueError, match="Found no direction"):
            numlib.steer(model, 1)
    for model in (numlib.TallyTransformer("S"), numlib.StripTransformer(), "uniform"):
        with pytest.raises(TypeError, match=r"Transformer|Load it first"):
            numlib.steer(model, 1)
    for dots in (1.5, True, 9, -9):
        with pytest.raises((TypeError, ValueError), match="dots must be"):
            numlib.steer(untrained, dots)


@pytest.mark.slow
def test_a_direction_that_fails_among_the_taught_numbers_is_refused(monkeypatch):
    model, rng = numlib.load_model("uniform-s"), torch.Generator().manual_seed(0)
    monkeypatch.setattr(steering, "_heads", lambda *_: {(5, 0): torch.randn(8, generator=rng) / 99})
    with pytest.raises(ValueError, match=r"hardly change|steered by -1"):
        numlib.steer(model, 1)


@pytest.mark.slow
@pytest.mark.filterwarnings("error")  # as it would be to leave the kernels
def test_steering_uses_taught_numbers_alone_and_leaves_the_original(monkeypatch, tmp_path):
    def generate(model, start, samples, seed):
        asked.add(start)
        return numlib.generate(model, start, samples, seed)

    model, asked = numlib.load_model("odd").train(), set()
    model.add_start(8, model.start_token(1))
    before = copy.deepcopy(model.state_dict())
    monkeypatch.setattr(steering, "generate", generate)
    fewer = numlib.steer(model, -2)
    assert asked == {5, 7} and digest(model.state_dict()) == digest(before) and model.training
    changed = [k for k, v in fewer.state_dict().items() if not torch.equal(v, before[k])]
    assert changed and all(name.endswith("mix.bias") for name in changed)
    assert np.median(numlib.count_blobs(numlib.generate(fewer, 7, 16))) == 5
    numlib.save_model(fewer, tmp_path / "fewer")
    loaded = numlib.load_model(tmp_path / "fewer")
    assert digest(loaded.state_dict()) == digest(fewer.state_dict())
    assert counter_name(loaded) == counter_name(model) == "area"


@hooked
@pytest.mark.slow
def test_the_manual_runs_as_written(monkeypatch, tmp_path):
    page = (Path(__file__).parents[1] / "book" / "manual" / "inside.md").read_text("utf-8")
    monkeypatch.chdir(tmp_path)
    exec("".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), names := {})
    added = {k: numlib.count_blobs(v).mean() - 2 for k, v in names["drawn"].items()}
    assert added == pytest.approx({"none": 2, 0: 0.25, 1: 2.75}, abs=0.3)
    assert np.median(numlib.count_blobs(names["seven"])) == 7
    again = numlib.steer(numlib.load_model("up-to-5"), 2)
    assert digest(again.state_dict()) == digest(names["more"].state_dict())


def test_places_that_are_not_the_donors_are_refused(rough_model, dots):
    model = rough_model(layers=1)
    donor = numlib.record(model, dots.images[:1], 3)
    for places in [(20, 16)], torch.ones(32, 32, dtype=torch.bool):
        with pytest.raises(TypeError, match="places"), numlib.patch(model, donor, 0, 0, places):
            pass
    with pytest.raises(ValueError, match="row"):
        donor.looks_at(0, 0, 32, 0)
