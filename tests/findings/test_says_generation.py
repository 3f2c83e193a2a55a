import pandas as pd
import pytest

from numlib.pretrained import tables
from numlib.tasks.experiments import exact


def seeds(name):
    return [tables.samples(run) for run in tables.having("samples", name)]


@pytest.mark.parametrize("name", ["uniform", "non-uniform"])
def test_every_peak_is_at_the_request_and_misses_are_by_one(name, found, rows):
    assert (found[name][:, "exact"] > 0.5).all() and rows["n"][name, "8", "exact"] == 64
    miss = pd.concat(seeds(name)).eval("abs(generated - asked)")
    assert (miss == 1).sum() > 0.9 * (miss > 0).sum()


def test_seeds_differ_widely_and_the_first_is_the_best(found):
    share = found["shipped"][:, "exact"].filter(regex="^uniform")
    assert len(share) == 5 and share.idxmax() == "uniform" and share.max() - share.min() > 0.15


def test_errors_grow_with_number_and_less_so_for_non_uniform_dots():
    even, varied = (
        [exact(table.query("asked > 4")).value for table in seeds(name)]
        for name in ("uniform", "non-uniform")
    )
    small = [exact(table.query("asked < 3")).value for table in seeds("uniform")]
    assert len(varied) == 3 and max(even) < min(varied) and max(even) < 0.9 < min(small)


def test_far_misses_have_too_much_ink_and_are_near_by_objects():
    table = pd.concat(seeds("non-uniform"))
    far = table.query("generated >= asked + 3")
    assert far["ink"].mean() > 1.25 * table["ink"].mean()
    assert table.eval("abs(objects - asked)").max() == 2


def test_squares_work_and_the_mixed_model_keeps_to_one_shape(found):
    assert found["squares", "all", "exact"] > 0.9
    mixed = found["mixed", "two or more items"]
    assert mixed["one shape"] > 0.95 and mixed["one shape by chance"] < 0.2


def test_larger_networks_count_better():
    sizes = (pd.concat(seeds(name)) for name in ("uniform-s", "images-16000", "uniform-l"))
    small, medium, large = (exact(table).value for table in sizes)
    assert small < medium < large
