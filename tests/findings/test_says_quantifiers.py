import pytest

from numbook.verdicts import pezzelle


@pytest.mark.parametrize("split", ["Train", "Test"])
@pytest.mark.parametrize(
    ("kind", "own", "other"), [("quantifiers", "cosine", "dot"), ("cardinals", "dot", "cosine")]
)
def test_each_kind_of_word_is_best_served_by_its_own_measure(rows, kind, own, other, split):
    first, second = (rows.loc["svm", f"{kind}, {cue}, {split}, radial"] for cue in (own, other))
    assert first["low"]["accuracy"] > second["high"]["accuracy"]


def test_random_numbers_give_the_same_lead_but_for_quantifiers_in_test():
    assert (pezzelle.shipped_margins("real") > 0).all(axis=None)
    passed = (pezzelle.shipped_margins("noise") > 0).all()
    assert list(passed.index[~passed]) == ["test-quantifiers"]


def test_nn_dot_clearly_wins_and_the_case_for_nn_cos_is_weak(found, rows):
    scores = found["retrieval", :, "mAP"]
    assert rows["low"]["claims", "nn-dot-for-cardinals", "margin"] > 0.25
    assert scores[["no, nn-cos", "all, nn-cos"]].min() > 0.85
    assert (scores[["few, nn-cos", "most, nn-cos"]] - scores["chance"]).abs().max() < 0.05
    assert 0 < scores["quantifiers, nn-cos"] - scores["quantifiers, lin"] < 0.03


def test_errors_fall_on_neighbours_and_only_few_errs_the_other_way(rows):
    margins = rows.xs(("claims", "margin"), level=[0, 2])
    errors = margins["low"].filter(regex="neighbours|confused")
    assert list(errors.index[errors <= 0]) == ["confused-few"]
    assert margins["high"]["confused-few"] < 0 and margins["low"]["confused-most"] > 0.9
