import re
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch
from PIL import Image

import numlib
from numlib.observers import tables as observers

MANUAL = Path(__file__).parents[1] / "book" / "manual"


def test_the_worked_lesion_runs_as_written(tmp_path, monkeypatch):

    code = "".join(examples("changing-the-model.md"))
    monkeypatch.chdir(tmp_path)
    names = {}
    with pytest.warns(UserWarning, match="layers.4 has a hook") as said:
        exec(code.replace("samples=32", "samples=1"), names)
    assert len(said) == 1  # the lesions by weight stay with the kernels
    shorter = numlib.load_model("seven-layers.safetensors")
    assert (numlib.generate(shorter, 3, 4) == names["images"]).all(axis=(1, 2)).sum() >= 3


def examples(page):
    return re.findall(r"```python\n(.*?)```", (MANUAL / page).read_text("utf-8"), re.DOTALL)


def test_any_generator_is_asked_as_written(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "drawings/3").mkdir(parents=True)
    image = numlib.make_dataset("scattered", 1, [4], side=64).images[0]
    Image.fromarray(17 * image).save("drawings/3/a.png")
    function, folder = examples("generators.md")
    exec(function, names := {})
    assert numlib.score_give_n(names["trials"]).subjects["level"].tolist() == [3]
    exec(folder, names)
    assert names["trials"].table[["asked", "generated"]].to_numpy().tolist() == [[3, 4]]


def test_participants_and_a_downloaded_model_are_scored_as_written(tmp_path, monkeypatch):
    class InkMeter(torch.nn.Module):  # stands in for the download
        def forward(self, pixels):
            ink = (pixels + 1).sum((1, 2, 3)).log() + 0.1 * torch.randn(len(pixels))
            return SimpleNamespace(pooler_output=ink[:, None, None])

    hub = SimpleNamespace(AutoModel=SimpleNamespace(from_pretrained=lambda name: InkMeter()))
    monkeypatch.setitem(sys.modules, "transformers", hub)
    monkeypatch.chdir(tmp_path)
    torch.manual_seed(0)
    observers.choices("resnet").to_csv("choices.csv", index=False)
    exec("".join(examples("comparison.md")), names := {})
    assert names["scores"].pooled.equals(observers.scores("resnet").pooled)
    weights = numlib.score_comparison(names["choices"]).pooled["value"]
    assert weights["size"] == pytest.approx(weights["number"], rel=0.3)
