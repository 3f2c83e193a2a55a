"""What `comparison`, `like-people` and the README say in words, against the shipped tables."""

import numpy as np
import pytest

from numbook import accounts
from numbook.remake import fits
from numlib.pretrained import tables


@pytest.fixture(scope="module")
def cards():
    return tables.scorecards().set_index(["row", "observer"]).sort_index()


def test_the_generators_read_as_is_said(cards):
    table = accounts.table("readings").set_index("model")
    drawn = table["run"].map(lambda run: tables.samples(run).eval("objects == asked").mean())
    remembering = ["memory-attention", "memory-recurrent", "memory-sum"]
    assert drawn[remembering].min() > drawn.drop(remembering).max()
    assert (
        table["larger"][remembering].max() < 0.5 < 0.75 < table["larger"].filter(like="uni").min()
    )
    assert drawn["memory-none"] < 0.4 and table["spacing"]["uniform-authors"] > 0.5
    assert table["familiar"]["memory-none"] == pytest.approx(0.75, abs=0.02)
    webers = cards["value"]["weber"].drop("perfect counter")
    assert webers.idxmin() == "strips-128, by Bayes' rule"


def test_the_scorecards_are_read_rightly(cards):
    passed = cards.groupby(["observer", "run"])["like_people"].sum()
    assert passed["bounded network"].tolist() == [7, 7, 7]
    assert passed["its encoder, noise alone"].agg(["min", "max"]).tolist() == [5, 6]
    borrowed = passed.filter(regex="strips|belief|SigLIP|DINO|ResNet|pixels").droplevel("run")
    assert borrowed.max() == 4
    like, value = cards["like_people"], cards["value"]
    assert not like["redrawn"][borrowed.index.unique()].any()
    assert like["size"][["SigLIP", "DINOv2", "ResNet-50"]].all()
    assert min(value["size"][["ResNet-50, taught one size", "belief network"]]) > 0.25
    assert value["weber", "belief network"].between(0.2, 0.24).all()
    assert value["connected", "bounded network"].max() < 0.02
    assert like["connected"][borrowed.index.unique()].pipe(lambda x: list(x.index[x])) == ["SigLIP"]
    assert not like["small numbers"].filter(like="alone").any()


def test_the_fits_are_read_rightly():
    fitted = accounts.table("fitted").set_index(["account", "to"])
    own = fitted.loc["prior and bound", "all tasks"]
    assert own.tolist() == pytest.approx([4, 8, 0.9], rel=0.06)
    weber = {
        key: fits.expected(accounts.fitted(*key)(np.arange(1, 57)))["weber"] for key in fitted.index
    }
    low, high = tables.people().loc["weber", ["low", "high"]]
    assert weber["prior and bound", "one parameter"] > 2 * high
    assert weber["noise", "exact answers"] < low
    assert fitted["power"]["noise", "exact answers"] < 1

    errors = accounts.table("held-out").groupby(["to", "account"])["rmse"].mean()
    assert errors["one parameter"].idxmin() == errors["all tasks"].idxmin() == "prior and bound"
    assert errors["exact answers", "noise"] < errors["all tasks", "prior and bound"] + 0.02

    years = accounts.table("years").groupby("year").mean(numeric_only=True)
    assert years["capacity"].diff().dropna().tolist() == pytest.approx([1 / 7] * 2, abs=0.02)
    assert years["capacity"].max() < own["amount"] and years["rmse"].max() < 0.11
    assert (years["one_capacity"] - years["rmse"] > 0.005).tolist() == [False, False, True]
