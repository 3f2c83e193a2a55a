import re
from pathlib import Path

import pytest

import numlib

MANUAL = Path(__file__).parents[1] / "book" / "manual"


def test_the_worked_lesion_runs_as_written(tmp_path, monkeypatch):
    page = (MANUAL / "changing-the-model.md").read_text("utf-8")
    code = "".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL))
    monkeypatch.chdir(tmp_path)
    names = {}
    with pytest.warns(UserWarning, match="layers.4 has a hook") as said:
        exec(code.replace("samples=32", "samples=1"), names)
    assert len(said) == 1  # the lesions by weight stay with the kernels
    shorter = numlib.load_model("seven-layers.safetensors")
    assert (numlib.generate(shorter, 3, 4) == names["images"]).all(axis=(1, 2)).sum() >= 3
