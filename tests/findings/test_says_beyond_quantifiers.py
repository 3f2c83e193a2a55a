import pytest

from numbook.retrievals import chance


def test_the_lead_of_nn_cos_is_that_of_noise_and_a_single_layer_reverses_it(rows):
    leads = rows.xs(("controls", "lead over lin"), level=[0, 2])
    excess = leads.loc["beyond noise, quantifiers"]
    assert excess["low"] < 0 < excess["high"] and leads["high"]["single layer, quantifiers"] < 0


def test_nn_dot_survives_all_but_unseen_concepts(found):
    for change in ("pure noise", "single layer"):
        assert found["controls", f"{change}, cardinals", "lead over lin"] > 0.25
    unseen = found["controls", "unseen concepts, cardinals, nn-dot", "mAP"]
    assert unseen == pytest.approx(chance()["mAP"], abs=0.03)


def test_the_errors_hardly_widen(rows):
    assert rows["high"]["nine-cardinals", "two to nine", "slope of log SD"] < 0.25


@pytest.mark.parametrize("held_out", ["concepts", "ratios and concepts"])
def test_the_cosine_predicts_speakers_between_the_dot_product_and_the_proportion(found, held_out):
    r = [
        found["speakers", f"{c}, held-out {held_out}", "r"] for c in ("dot", "cosine", "proportion")
    ]
    assert r == sorted(r)
