"""Intervals, published values and the tests of the number line."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import torch
from scipy.stats import spearmanr

import numlib
from numbook import components, notebook, published
from numbook.figures import counts
from numlib import stats
from numlib.tasks.experiments import exact

N = np.arange(1, 9)


def test_intervals_against_known_values():
    assert f"{stats.share([1] * 35 + [0] * 29):.0%}" == "55% (43% to 66%)"
    assert stats.mean([1, 2, 3]) == pytest.approx((2, 2 - 2.4841, 2 + 2.4841, 3), abs=1e-4)


def test_a_slope_against_a_hand_worked_case():
    # Residuals 1/6, -1/3, 1/6 give a standard error of sqrt(1/12), and t(1) is 12.706.
    assert stats.slope([0, 1, 2], [0, 1, 3]) == pytest.approx((1.5, -2.168, 5.168, 3), abs=1e-3)
    assert np.isnan(stats.slope([0, 1], [0, 1]).value)


def test_published_counts_give_the_published_totals():
    odd, alpha = published.counts("odd"), published.counts("alpha")
    assert exact(published.counts("uniform")).value == pytest.approx(0.715, abs=5e-4)
    assert exact(published.counts("two-components")).value == pytest.approx(0.635, abs=5e-4)
    assert exact(odd[odd["asked"] % 2 == 0]).value == 0.6875
    assert (alpha["generated"] == 6).groupby(alpha["asked"]).sum().tolist() == [31, 30, 35]


def test_the_order_test_counts_shuffles():
    assert components.order_test(N**2) == pytest.approx((1, 2 / 40_320))
    assert all(components.order_test(range(length))[0] <= 1 for length in range(3, 8))
    assert components.order_test([1, 3, 2]) == pytest.approx((0.5, 1))
    values = np.random.default_rng(0).normal(size=10)
    rho, chance = components.order_test(values)
    assert rho == pytest.approx(abs(spearmanr(values, range(10)).statistic))
    assert chance == pytest.approx(spearmanr(values, range(10)).pvalue, abs=0.03)


def test_an_arch_is_told_from_a_wave():
    arch = components.arch_or_wave(N, N, (N - 4.5) ** 2)
    wave = components.arch_or_wave(N, N, np.sin(2 * np.pi * N / 3.3))
    assert arch["arch"] == pytest.approx(1) and arch["arch p"] < 0.01 and arch["wave p"] > 0.05
    assert wave["wave"] > 0.99 and wave["wave p"] < 0.01 and wave["arch p"] > 0.05


def test_components_recover_a_planted_plane():
    model, line, bend = numlib.PixelTransformer("S"), N - 4.5, 0.1 * ((N - 4.5) ** 2 - 5.25)
    with torch.no_grad():
        model.starts.fill_(1)
        model.starts[:, 3] -= torch.tensor(line)
        model.starts[:, 9] -= torch.tensor(bend)
    points, _ = components.project(model)
    np.testing.assert_allclose(points, np.c_[line, bend], atol=1e-5)
    torch.testing.assert_close(components.reduce(model, 2)[8], model.start_token(8))
    assert components.reduce(model, 1)[8][[3, 9]].tolist() == pytest.approx([-2.5, 1])


def test_the_accuracy_of_several_seeds_is_drawn_as_their_mean_and_range():
    drawn = ([2, 2, 2, 2], [2, 3, 3, 3], [2, 3, 3, 3])  # 100%, 25% and 25% exact
    seeds = [pd.DataFrame({"asked": 2, "generated": each, "objects": 2}) for each in drawn]
    figure = counts.accuracy({"three seeds": seeds})
    point, _, (bar,) = figure.axes[0].containers[0]
    assert point.get_ydata().tolist() == [0.5]
    assert bar.get_segments()[0][:, 1].tolist() == [0.25, 1]
    plt.close(figure)


def test_seeds_are_quoted_by_their_mean_and_range():
    assert notebook.across([0.9, stats.Estimate(0.6, 0, 1, 5), 0.6]) == "70% (range 60% to 90%)"
    assert notebook.across([stats.Estimate(0.6, 0.5, 0.7, 5)]) == "60% (50% to 70%), one run"


def test_a_table_has_every_column_and_marks_its_gaps(monkeypatch):
    shown = []
    monkeypatch.setattr(
        notebook, "display", lambda markdown: shown.extend(markdown.data.split("\n"))
    )
    notebook.tabulate("exact", {"ours": {2: "90%"}, "published": {4: "60%", 2: "80%"}})
    assert shown == [
        "| exact | 2 | 4 |",
        "| --- | --- | --- |",
        "| ours | 90% | – |",
        "| published | 80% | 60% |",
    ]


def test_a_level_line_has_no_slope_and_no_doubt():
    assert stats.slope([1, 2, 3], [4, 4, 4]) == (0, 0, 0, 3)
