import numpy as np

import numlib
from numlib.stimuli.datasets import draw_dots


def test_every_set_gives_number_away_by_some_feature(found):
    r = found["covariation"]
    assert r["uniform", "r with area"] > 0.99
    assert 0.15 < r["non-uniform", "r with area"] < 0.5
    assert r["non-uniform", "r with dot_size"] < -0.7
    assert (r[:, "r with hull"] > 0.7).all()


def test_the_papers_counters_are_right_only_on_their_own_sets(found):
    right = found["counters"][:, "accuracy"]
    assert min(right["area on uniform"], right["ResNet on non-uniform"]) > 0.98
    assert max(right["area on non-uniform"], right["ResNet on uniform"]) < 0.85
    assert (right.filter(like="blobs") > 0.98).all()


def test_large_dots_fool_the_papers_counters_and_merged_dots_ours():
    large, merged = (
        draw_dots(np.array([[[16, 16 - gap / 2], [16, 16 + gap / 2]]]), np.full((1, 2), 5.5))
        for gap in (13, 3)
    )
    assert numlib.count_area(large, strict=False) > 2 < numlib.count_resnet(large, strict=False)
    assert [*numlib.count_blobs(large), *numlib.count_blobs(merged)] == [2, 1]


def test_counters_usually_agree_on_drawings(found):
    assert found["agreement", "uniform", "area and blobs"] > 0.9
    assert 0.9 < found["agreement", "non-uniform", "ResNet and blobs"] < 1
