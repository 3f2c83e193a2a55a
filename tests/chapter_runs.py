"""How the tests run each chapter, from `chapters/NAME.toml`.

`[small]` is a quick run, and `[blank]` one with a model that draws nothing. Each has `parameters`,
and `bounds` on rows of results.csv: the experiment, condition and metric, the least and the most.
"""

import tomllib
from pathlib import Path


def trial(name, kind):
    file = Path(__file__).with_name("chapters") / f"{name}.toml"
    table = tomllib.loads(file.read_text("utf-8")).get(kind, {})
    return table.get("parameters", {}), {(*r[:3],): r[3:] for r in table.get("bounds", [])}
