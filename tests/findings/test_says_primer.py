import pytest

from numbook import adults


def test_the_glance_goes_by_the_ratio(found):
    right = found["simulation", :, "correct"]
    assert right["20 against 21"] < 0.6 < right["40 against 50"] < right["20 against 30"]


def test_the_adults_spread_is_nearly_level(rows):
    power = rows.loc["adults", "estimation", "power of the spread"]
    assert -0.5 < power["low"] < power["value"] < 0 < power["high"]


def test_the_glance_names_half_of_the_fours_and_as_many_sevens_as_adults(found):
    # 2 Φ(0.5 / (4 × 0.18)) − 1
    assert found["simulation", "4 dots", "exact"] == pytest.approx(0.513, abs=0.025)
    seven = adults.summary("exact").loc["adults"].set_index("shown")["exact"][7]
    assert seven < found["simulation", "7 dots", "exact"] + 0.02
