"""What `like-people` says in words. The scorecard's own tests cover the simple checks."""

import pytest

from numbook import accounts
from numlib.pretrained import tables

CARDS = tables.scorecards().set_index(["observer", "run", "row"])["like_people"].dropna()
PASSED = CARDS.astype(bool).unstack(fill_value=False)
OTHERS = PASSED.drop(PASSED.filter(regex="bounded|encoder|counter|meter", axis=0).index)


def test_the_other_networks_pass_four_tests_at_most():
    assert len(OTHERS) == 12 and OTHERS.sum(axis=1).max() == 4
    assert list(OTHERS.query("connected").index) == [("SigLIP", "siglip")]
    assert not OTHERS["redrawn"].any()


def test_the_bounded_network_fails_only_on_joined_dots():
    own, noisy = PASSED.loc["bounded network"], PASSED.loc["its encoder, noise alone"]
    assert len(own) == 3 and own.drop(columns="connected").all(axis=None)
    assert not own["connected"].any()
    assert set(noisy.sum(axis=1)) == {5, 6} and not noisy["small numbers"].any()


def test_prior_and_bound_fit_best_and_noise_needs_three_settings():
    miss = accounts.table("held-out").groupby(["to", "account"])["rmse"].mean()
    assert miss["one parameter"].idxmin() == "prior and bound"
    lead = miss[:, "noise"] - miss[:, "prior and bound"]
    assert 0 < lead["exact answers"] < 0.01 < lead["one parameter"]


def test_capacity_rises_by_a_seventh_of_a_bit_a_year():
    years = accounts.table("years").groupby("year").mean(numeric_only=True)
    assert years["capacity"].diff()[1:].tolist() == pytest.approx([1 / 7] * 2, abs=0.02)
    assert years["capacity"].max() < accounts.table("fitted")["amount"][0]
    assert (years["one_capacity"] - years["rmse"] > 0.005).tolist() == [False, False, True]
