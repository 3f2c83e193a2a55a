import pytest

from numbook import adults


def test_size_pulls_the_ink_meter_as_hard_as_number(found):
    ink = found["comparison", "ink meter"]
    assert ink["size"] / ink["number"] == pytest.approx(1, abs=0.1) and ink["weber"] > 0


def test_the_network_goes_by_number_and_is_sharper_than_adults(rows):
    own = rows.loc["comparison", "strips-64"]
    assert (own["value"][["size", "spacing"]].abs() < 0.1 * own["value"]["number"]).all()
    assert own["high"]["weber"] < adults.summary("pooled")["low"]["weber"]
