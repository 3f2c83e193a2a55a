"""The model that you hold is the model that runs, and the one that is saved."""

import copy
import shutil
import warnings
from pathlib import Path

import numpy as np
import pytest
import torch
from torch import nn
from torch.nn import functional as F
from torch.nn.utils import parametrize, prune
from warm_kernels import start_script

import numlib
from numlib.models import edits, sources, transformer
from numlib.models.transformer import Layer
from numlib.tasks.experiments import ask

SLOWER = "slower than numlib's kernels"
PLAIN_ADAM = numlib.Recipe(
    batch=2, rate=0.01, position_rate=0.01, matrix_rate=None, clip=None, schedule="epochs"
)
pytestmark = pytest.mark.filterwarnings("ignore:This model runs through its own forward")


@pytest.fixture
def model(rough_model):
    """Small and mostly black, so that even the slowest sampler is quick."""
    model = rough_model(layers=2, numerosities=[3, 4])
    model.head.bias.data[0] += 6
    return model


@pytest.fixture(scope="module")
def data():
    return numlib.make_dataset(size=2, numerosities=[3, 4])


class Adapter(nn.Module):
    """It begins as no change at all."""

    def __init__(self, inner):
        super().__init__()
        self.inner, self.extra = inner, nn.Parameter(torch.zeros_like(inner.weight))

    def forward(self, x):
        return self.inner(x) + F.linear(x, self.extra)


class Doubled(nn.Module):
    def forward(self, weight):
        return 2 * weight


class Dimmer(numlib.PixelTransformer):
    def forward(self, images, starts):
        return super().forward(images, starts) - torch.arange(16) / 4


def right_half_only(module, given, out):
    return out * (torch.arange(out.shape[1]) % 32 >= 16)[:, None]


def cut_units(layer, kept):
    layer.up.weight = nn.Parameter(layer.up.weight[:kept].detach())
    layer.up.bias = nn.Parameter(layer.up.bias[:kept].detach())
    layer.down.weight = nn.Parameter(layer.down.weight[:, :kept].detach())


def skip_layer(model):
    return model.layers[0].register_forward_hook(lambda _, given, out: given[0])


SLOW = {
    "a hook": lambda m, _: skip_layer(m),
    "a hook by place": lambda m, _: m.layers[1].mix.register_forward_hook(right_half_only),
    "a hook on the gradient": lambda m, _: m.layers[1].register_full_backward_hook(
        lambda _, given, out: (-given[0],)
    ),
    "a subclass": lambda m, _: setattr(m, "__class__", Dimmer),
    "a patched object": lambda m, _: setattr(m.layers[0], "attend", lambda q, k, v: 0 * q),
    "a patched class": lambda _, patch: patch.setattr(Layer, "activate", lambda _, x: x.abs()),
    "a patched function": lambda _, patch: patch.setattr(F, "relu", F.gelu),
    "a patched helper that changes only gradients": lambda _, patch: patch.setattr(
        transformer, "drop", lambda x, share: x + (x - x.detach())
    ),
    "an adapter": lambda m, _: setattr(m.layers[0], "up", Adapter(m.layers[0].up)),
    "pruning by mask": lambda m, _: prune.l1_unstructured(m.layers[0].qkv, "weight", 0.5),
    "a norm removed": lambda m, _: setattr(m.layers[0], "norm1", nn.Identity()),
    "no bias": lambda m, _: setattr(m.layers[0].mix, "bias", None),
    "one wide head": lambda m, _: setattr(m.layers[0], "heads", 1),
    "a parametrisation": lambda m, _: parametrize.register_parametrization(
        m.head, "weight", Doubled()
    ),
    "float64": lambda m, _: m.double(),
}
FAST = {
    "a head silenced": lambda m, _: m.layers[0].mix.weight.data[:, :8].zero_(),
    "a layer removed": lambda m, _: m.layers.__delitem__(0),
    "a layer passed by": lambda m, _: m.layers.__setitem__(0, nn.Identity()),
    "a layer run twice": lambda m, _: m.layers.append(m.layers[0]),
    "units cut": lambda m, _: cut_units(m.layers[1], 37),
    "a subclass that adds nothing": lambda m, _: setattr(
        m, "__class__", type("Mine", (numlib.PixelTransformer,), {})
    ),
}
EDITS = SLOW | FAST


def log_p(model, data):
    return model(torch.tensor(data.images), torch.tensor(data.counts)).log_softmax(-1)


def loss_by_forward(model, data):
    return F.nll_loss(log_p(model, data).mT, torch.tensor(data.images).flatten(1).long())


def assert_drawn_by_forward(model, images, n, seed, given=0):
    draws = torch.tensor(np.random.default_rng(seed).random((len(images), 1024, 1)))
    edges = F.pad(log_p(model, numlib.Dataset(images, [n] * len(images))).exp().cumsum(-1), (1, 0))
    levels = torch.tensor(images).view(-1, 1024, 1).long()
    low, high = edges.gather(2, levels) - 1e-4, edges.gather(2, levels + 1) + 1e-4
    assert ((low <= draws) & (draws <= high))[:, given:].all()


@pytest.mark.parametrize("edit", EDITS)
def test_an_edited_model_reads_and_learns_by_its_forward(edit, model, data, monkeypatch):
    monkeypatch.delenv("NUMLIB_BACKEND", raising=False)
    twin, data = copy.deepcopy(model), data[1:]
    for each in (model, twin):
        EDITS[edit](each, monkeypatch)
    with warnings.catch_warnings(record=True) as said:
        warnings.simplefilter("always")
        loss = numlib.nll(model, data)
        numlib.train(model, data, 2, recipe=PLAIN_ADAM, progress=False)
    assert sum(SLOWER in str(warning.message) for warning in said) == (edit in SLOW)

    assert loss == pytest.approx(loss_by_forward(twin, data).item(), rel=1e-5)
    adam = torch.optim.Adam(twin.parameters(), 0.01, (0.9, 0.99))
    for _ in range(2):
        adam.zero_grad()
        loss_by_forward(twin, data).backward()
        adam.step()
    assert (log_p(model, data) - log_p(twin, data)).abs().mean() < 1e-3


@pytest.mark.slow
@pytest.mark.parametrize(
    "edit", ["a hook by place", "a patched object", "a patched function", "a layer run twice"]
)
def test_an_edited_model_draws_by_its_forward(edit, model, data, monkeypatch):
    EDITS[edit](model, monkeypatch)
    images = numlib.complete(model, 4, data.images[1:, :28], seed=3)
    assert np.array_equal(images[:, :28], data.images[1:, :28]) and images[:, 28:].any()
    assert_drawn_by_forward(model, images, 4, seed=3, given=28 * 32)


@pytest.mark.parametrize("edit", ["a hook", "pruning by mask", "units cut"])
def test_the_fast_recipe_takes_an_edited_model(edit, model, data):
    EDITS[edit](model, None)
    before, unused = numlib.nll(model, data), model.layers[0].down.weight.clone()
    numlib.train(model, data, 4, progress=False)
    assert numlib.nll(model, data) < before
    assert torch.equal(model.layers[0].down.weight, unused) == (edit == "a hook")


@pytest.mark.slow
def test_a_lesion_changes_what_is_drawn_until_it_is_removed(model):
    before = numlib.generate(model, 3, 1)
    with skip_layer(model):
        lesioned = numlib.generate(model, 3, 1)
        assert_drawn_by_forward(model, lesioned, 3, seed=0)
    assert (lesioned != before).any()
    assert np.array_equal(numlib.generate(model, 3, 1), before)


@pytest.mark.slow
def test_what_forward_forbids_is_never_drawn(model):
    def black_below(module, given, out):  # on one pixel at a time, this sees no row but the first
        return out.masked_fill(
            (torch.arange(out.shape[1]) >= 32)[:, None] & (torch.arange(16) > 0), -torch.inf
        )

    model.register_forward_hook(black_below)
    assert not numlib.generate(model, 3, 1)[:, 1:].any()


def test_a_hook_for_one_request_reaches_the_posterior(model, data):
    three = model.start_token(3)

    def forbid(module, given, out):
        return out - 5 * torch.arange(16) * (given[1] == three).all(1)[:, None, None]

    assert numlib.posterior(model, data.images)[3].min() > 1e-30
    model.register_forward_hook(forbid)
    assert numlib.posterior(model, data.images)[3].max() < 1e-100


@pytest.mark.parametrize("name", sources.HASHES)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_the_fast_paths_know_the_source_as_it_is(name, newline, tmp_path):
    source = Path(sources.__file__).with_stem(name).read_text("utf-8")
    (tmp_path / "copy").write_text(source, "utf-8", newline=newline)
    advice = "Make the kernels and the strip sampler follow your edit, then put its hash in HASHES"
    assert sources.source_hash(tmp_path / "copy") == sources.HASHES[name], advice


def run_edited(folder, changes, script):
    """Run a script on a copy of numlib with these changes, each a file, an old text and a new."""
    skipped = shutil.ignore_patterns("*.safetensors", "samples", "data")
    shutil.copytree(Path(numlib.__file__).parent, folder / "numlib", ignore=skipped)
    for name, old, new in changes:
        file = folder / f"numlib/models/{name}.py"
        source = file.read_text("utf-8")
        assert old in source
        file.write_text(source.replace(old, new), "utf-8")
    process = start_script(script, folder)
    process.join()
    assert process.exitcode == 0


@pytest.mark.slow
def test_a_source_edit_that_acts_only_sometimes_is_followed(tmp_path):
    # The last request draws black in the last row, and training leaves the positions alone.
    last = "(starts == self.starts[-1]).all(1)[:, None, None]"
    black = f" + 99 * {last} * (torch.arange(1024) >= 992)[:, None] * (torch.arange(16) == 0)"
    head, strips = "self.head(self.last_norm(h))", ".view(len(plans), -1, LEVELS)"
    changes = [
        ("transformer", head, head + black),
        ("transformer", "layer(h)", "layer(h.detach() if self.training else h)"),
        ("strips", strips, strips + black),
    ]
    script = """
import numlib, torch
data = numlib.make_dataset(size=2, numerosities=[1, 2])
model, strips = numlib.PixelTransformer("S", [1, 2], layers=1), numlib.StripTransformer(32, [1, 2])
strips.begin.bias.data[0] = 3
strips = numlib.ask(strips, samples=2, counter=lambda images: [0] * len(images)).images
for each in (strips, {n: numlib.complete(model, n, data.images[:1, :30]) for n in (1, 2)}):
    assert each[1][:, -1].any() and each[2][:, -2].any() and not each[2][:, -1].any()
images = torch.tensor(data.images)
images[0, :8], images[1, -1] = 9, 9  # the inkiest image is one that the edit leaves alone
own = torch.nn.functional.cross_entropy(model(images, model.starts).mT, images.flatten(1).long())
assert abs(numlib.nll(model, numlib.Dataset(images.numpy(), [1, 2])) - own) < 1e-5
before = model.positions.clone()
numlib.train(model, data[:1], 2)
assert torch.equal(model.positions, before)
"""
    run_edited(tmp_path, changes, script)


@pytest.mark.slow
def test_a_file_outlasts_a_source_edit_that_leaves_its_function_alone(model, tmp_path):
    numlib.save_model(model, tmp_path / "model")
    shutil.copy(transformer.__file__, tmp_path / "unedited")
    same = "F.one_hot(images.flatten(1)[:, :-1].long(), 16).float() @ self.pixels"
    old = "F.embedding(images.flatten(1)[:, :-1].long(), self.pixels)"
    script = """
import pathlib, numlib
from numlib.models import edits, transformer
source = pathlib.Path(transformer.__file__)
source.write_bytes(pathlib.Path("unedited").read_bytes())  # the edited code runs on
numlib.save_model(model := numlib.load_model("model"), "again")
assert edits.find(model) and not edits.find(numlib.StripTransformer())
"""
    run_edited(tmp_path, [("transformer", old, same)], script)
    assert numlib.load_model(tmp_path / "again").arguments() == model.arguments()


@pytest.mark.parametrize("job", [numlib.nll, lambda *given: numlib.train(*given, 2)])
def test_numbers_notice_what_the_look_at_the_code_does_not(job, model, data, monkeypatch):
    monkeypatch.delenv("NUMLIB_BACKEND", raising=False)
    monkeypatch.setattr(edits, "find", lambda _: None)
    skip_layer(model)
    with pytest.warns(UserWarning, match="other logits"):
        job(model, data)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda m: setattr(m, "head", nn.Linear(16, 2)), "one for each grey level"),
        (lambda m: setattr(m.layers[0], "down", nn.Linear(64, 8)), "size of tensor"),
        (lambda m: setattr(m, "positions", nn.Parameter(m.positions[:99])), "size of tensor"),
        (lambda m: setattr(m, "pixels", nn.Parameter(m.pixels[:1])), "index out of range"),
    ],
)
def test_a_broken_model_is_an_error_and_no_crash(edit, message, model, data):
    edit(model)
    for call in (
        lambda: numlib.nll(model, data),
        lambda: numlib.complete(model, 3, data.images[:1, :20]),
        lambda: numlib.train(model, data, 2, progress=False),
    ):
        with pytest.raises((ValueError, RuntimeError, IndexError), match=message):
            call()


def test_a_model_that_sees_ahead_cannot_draw(model):
    model.layers[0].register_forward_hook(lambda _, given, out: out - out.mean(1, keepdim=True))
    with pytest.raises(ValueError, match="not yet drawn"):
        numlib.generate(model, 3, 1)


@pytest.mark.slow
def test_an_edited_tally_is_followed():
    model = numlib.TallyTransformer("S", layers=1)
    model.head.weight.data *= 10
    model.head.bias.data[0] += 5
    model.detector[1] = nn.Identity()
    assert_drawn_by_forward(model, numlib.generate(model, 3, 1), 3, seed=0)


@pytest.mark.parametrize("kind", ["argument", "module"])
def test_dropout_acts_only_inside_train(kind, rough_model, data):
    plain, model = rough_model(layers=1), rough_model(layers=1, dropout=0.5 * (kind == "argument"))
    if kind == "module":
        model.last_norm = nn.Dropout(0.5)
    model.train()
    assert numlib.nll(model, data) == pytest.approx(numlib.nll(plain, data), rel=1e-5)
    if kind == "argument":
        assert_drawn_by_forward(plain, numlib.generate(model, 3, 1), 3, seed=0)
    assert all(part.training for part in model.modules())

    state, still = torch.get_rng_state(), numlib.Recipe(rate=0, batch=2)
    history = numlib.train(model, data, 2, recipe=still, validation=data, progress=False)
    without = numlib.train(plain, data, 2, recipe=still, validation=data, progress=False)
    assert abs(history["loss"] - without["loss"]).item() > 0.01
    assert history["validation_loss"].item() == pytest.approx(numlib.nll(model, data))
    assert torch.equal(torch.get_rng_state(), state)


SAVED = {
    name: edit for name, edit in FAST.items() if name not in ("a layer passed by", "units cut")
} | {"units cut everywhere": lambda m, _: [cut_units(layer, 37) for layer in m.layers]}
REFUSED = EDITS.keys() - SAVED.keys() - {"a hook on the gradient", "float64"}
REFUSED -= {name for name in EDITS if name.startswith(("a patched function", "a patched helper"))}


@pytest.mark.parametrize("edit", SAVED)
def test_what_is_saved_loads_as_the_same_function(edit, model, data, tmp_path):
    SAVED[edit](model, None)
    numlib.save_model(model, tmp_path / "model")
    assert torch.equal(log_p(numlib.load_model(tmp_path / "model"), data), log_p(model, data))


@pytest.mark.parametrize("kind", [numlib.PixelTransformer, numlib.TallyTransformer])
def test_the_architecture_is_saved(kind, data, tmp_path):
    options = {"layers": 2, "heads": 3, "width": 24, "hidden": 7}
    options |= {"activation": "gelu", "dropout": 0.25, "last_norm": True}
    model = kind("L", [3, 4], seed=3, **options)
    numlib.save_model(model, tmp_path / "model")
    loaded = numlib.load_model(tmp_path / "model")
    assert type(loaded) is kind and loaded.architecture() == options
    assert torch.equal(log_p(loaded, data), log_p(model, data))
    assert torch.equal(log_p(kind(**loaded.arguments()), data), log_p(model, data))


@pytest.mark.parametrize("edit", sorted(REFUSED))
def test_what_cannot_be_rebuilt_is_refused_before_any_work(
    edit, model, data, tmp_path, monkeypatch
):
    EDITS[edit](model, monkeypatch)
    with pytest.raises(ValueError, match=r"torch.save\(model.state_dict\(\)"):
        numlib.save_model(model, tmp_path / "model")
    if edit == "a hook":  # the same check
        with pytest.raises(ValueError, match="without checkpoint="):
            numlib.train(model, data, 10**6, checkpoint=tmp_path / "state")
    assert not list(tmp_path.iterdir())


def test_a_hook_that_only_looks_is_mentioned_and_left_out(model, tmp_path):
    model.layers[0].register_forward_hook(lambda *_: None)
    with pytest.warns(UserWarning, match=r"not that model.layers.0 has a hook"):
        numlib.save_model(model, tmp_path / "model")


def test_a_mild_hook_on_one_pixel_of_one_request_is_refused(model, tmp_path):
    def nudge(module, given, out):
        if module is model and torch.equal(given[1][0], model.starts[-1]):
            out[:, -1, 3] += 1e-3

    model.register_forward_hook(nudge)
    with pytest.raises(ValueError, match="model has a hook"):
        numlib.save_model(model, tmp_path / "model")


@pytest.mark.parametrize(
    "call",
    [
        lambda d: numlib.generate("uniform", 3),
        lambda d: numlib.complete("uniform", 3, d.images),
        lambda d: numlib.nll("uniform", d),
        lambda d: numlib.posterior("uniform", d.images),
        lambda d: numlib.train("uniform", d),
        lambda d: numlib.interpolate("uniform", 3),
        lambda d: numlib.extrapolate("uniform"),
        lambda d: numlib.save_model("uniform", "file"),
        lambda d: ask("uniform"),
    ],
)
def test_a_name_in_place_of_a_model_is_told_to_load_it(call, data):
    with pytest.raises(TypeError, match=r"load_model\('uniform'\)"):
        call(data)
