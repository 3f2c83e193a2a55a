"""How often models that were steered past their largest number draw exactly that many objects."""

import argparse

import numpy as np
import pandas as pd

import numlib
from numlib.counters.blobs import count_hills
from numlib.models.steering import find_step, shifted  # `steer` in two, to search only once
from numlib.pretrained import tables


def measured(name: str, asked: int | None, samples: int, seed: int) -> list[dict]:
    step = find_step(model := numlib.load_model(name))
    top, rows = asked or max(model.numerosities), []
    for way, direction in {"steered": step, "unsteered": {}}.items():
        for dots in (1, 2, 3):
            if direction or dots == 1:  # unsteered, one set of drawings serves all three
                twin = shifted(model, direction, dots)
                drawn = numlib.generate(twin, top, samples, 10 * seed + dots)
                objects = count_hills(drawn)
            row = {"model": name, "way": way, "dots": dots, "heads": len(step)}
            row |= {"exact": np.mean(objects == top + dots), "more": objects.mean() - top}
            rows.append(row | {"size": np.count_nonzero(drawn) / objects.sum()})
    print(pd.DataFrame(rows).round(3).to_string(index=False), flush=True)
    return rows


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=tables.family("up-to-5"))
    parser.add_argument("--asked", type=int, help="by default, the largest number taught")
    parser.add_argument("--samples", type=int, default=64)
    given, rows = parser.parse_args(), []
    for seed, name in enumerate(given.models):
        try:
            rows += measured(name, given.asked, given.samples, seed)
        except ValueError as refusal:
            print(f"{name}: {refusal}")
    if rows:
        groups = pd.DataFrame(rows).groupby(["way", "dots"], sort=False)
        print(groups[["exact", "more", "size"]].agg(["mean", "min", "max"]).round(3).to_string())
