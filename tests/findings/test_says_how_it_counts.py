import pytest

from numbook.heads import shipped


def test_one_head_carries_the_count_here_and_a_few_late_ones_elsewhere(found):
    shares = found["uniform"].xs("share carried", level="metric")
    assert shares["7.0"] > 0.9 and shares.drop("7.0").abs().max() < 0.1
    layers = shipped("head").stack().dropna().index.get_level_values("of").astype(float)
    assert (layers >= 4).mean() > 0.95
    through = shipped("through the heads").abs()
    ink, dots = (through.filter(regex=f"^{name}", axis=0) for name in ("uniform", "non-"))
    assert (ink["ink"] > 2 * ink["dots"]).all() and (dots["dots"] > 2 * dots["ink"]).all()


def test_attention_on_ink_grows_with_each_networks_own_cue(found):
    for name, own, other in ("uniform", "(2, 4)", "(4, 2)"), ("non-uniform", "(4, 2)", "(2, 4)"):
        plain, more, mere = (found[name, top, "gaze on ink"] for top in ("(2, 2)", own, other))
        assert more - plain > 2 * abs(mere - plain)
    hidden = shipped("hidden").filter(like="non-", axis=0)
    assert hidden["top"].between(0.4, 0.7).all() and hidden[["middle", "bottom"]].max().max() < 0.2
    assert shipped("hidden")["whole"].max() < 0.75


def test_the_formula_explains_about_nine_tenths(found):
    assert found["uniform", "formula", "variance explained"] == pytest.approx(0.89, abs=0.06)
    explained = shipped("explained")
    assert explained["all"].mean() == pytest.approx(0.9, abs=0.02)
    assert explained["owing"].mean() == pytest.approx(explained["all"].mean(), abs=0.02)
    assert explained["two means"].mean() > 0.75
    assert explained["request raised"].min() > 0.75 > explained["no tally"].max()


def test_steering_reaches_what_the_step_does_not(found):
    assert found["up-to-5", "two more", "mean objects"] == pytest.approx(7, abs=0.5)
    steered, likeness = shipped("steered"), shipped("likeness")
    assert len(steered.filter(like="fresh", axis=0)) == 3
    for null in ("stepped", "random direction"):
        assert (steered[["7", "8"]] > shipped(null)[["7", "8"]] + 0.25).all(axis=None)
    assert (steered[["7", "8"]].mean() > shipped("eager")[["7", "8"]].mean() + 0.2).all()
    assert (
        shipped("eager")["7"].mean() > 0.3 and (shipped("eager, mean")["7"] - 7).abs().max() < 0.5
    )
    assert (shipped("eager, likeness")["8"] < likeness["8"]).all()
    assert likeness.rsub(likeness["5"], axis=0).max(axis=None) < 0.05
    assert (shipped("felt, by the step").max(axis=1) > 6).sum() == 1
    felt = shipped("felt, steered")
    assert (felt.diff(axis=1).iloc[:, 1:] > 1).all(axis=None)


def test_one_seed_keeps_a_number_and_four_what_they_owe():
    swapped = shipped("swapped").drop("uniform-authors")
    assert swapped.loc["uniform-3"].tolist() == pytest.approx([1, 0, 0], abs=0.2)
    rest = swapped.drop("uniform-3")
    assert rest["2 of 2"].max() < 0.3 and rest["4 of 8"].min() > 1.1
    assert rest["4 of 6"].tolist() == pytest.approx([1] * 4, abs=0.07)


def test_the_heads_come_early_and_only_the_leak_goes_twice_with_accuracy(found):
    assert ((shipped("growing heads") / shipped("growing effect"))["7200"] > 0.85).all()
    assert (shipped("growing exact")["18000"] > shipped("growing exact")["7200"]).all()
    first, again = found["shipped", "uniform"], found["shipped", "up-to-5"]
    assert first.abs().min() > 0.7
    assert (again / first > 0.4).to_dict() == {name: "leak" in name for name in first.index}
