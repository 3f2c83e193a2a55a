from dataclasses import replace
from fractions import Fraction
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.linear_model import LinearRegression
from sklearn.metrics import average_precision_score

from numbook import published, retrievals
from numbook.longer_scales import NINE_CARDINALS
from numbook.retrievals import run_seeds
from numlib.quantifiers import experiments, metrics
from numlib.quantifiers.concepts import Concepts, load_concepts, unit
from numlib.quantifiers.designs import PAPER, design
from numlib.quantifiers.experiments import cross_modal, retrieve, svm_hits
from numlib.quantifiers.mappings import MODELS, Mappings, fit
from numlib.quantifiers.scenes import EMPTY, make_scenes


@pytest.fixture(scope="module")
def concepts():
    return load_concepts()


@pytest.fixture(scope="module")
def orthogonal():
    """Twelve concepts whose cosines and dot products are known."""
    # A trace of likeness to each neighbour puts the other nine below the average.
    visual = np.eye(12) + 1e-9 * np.roll(np.eye(12), 1, axis=1)
    return Concepts(tuple("abcdefghijkl"), visual, np.eye(12))


@pytest.fixture(scope="module")
def small():
    rng = np.random.default_rng(0)
    visual, words = unit(rng.standard_normal((2, 40, 8)))
    return Concepts(tuple(map(str, range(40))), visual, words)


@pytest.mark.parametrize("kind", PAPER)
def test_datasets_have_the_papers_sizes_and_split(concepts, kind):
    table = make_scenes(concepts, PAPER[kind]).similarities()
    assert table["split"].value_counts().to_dict() == {"Train": 3008, "Test": 1504}
    assert set(table["expression"].value_counts()) == {188 * 6}
    by_combination = table.groupby(["targets", "objects"])["split"]
    assert by_combination.ngroups == 24
    assert set(by_combination.nunique()) == {1}
    assert table["objects"].max() == 9


def test_each_combination_means_what_its_expression_says():
    for row in PAPER["quantifiers"].itertuples():
        ratio = Fraction(row.targets, row.objects)
        meanings = {"no": ratio == 0, "few": 0 < ratio < 0.5, "most": 0.5 < ratio < 1}
        assert meanings.get(row.expression, ratio == 1)
    for table in (PAPER["cardinals"], NINE_CARDINALS):
        assert list(table["targets"]) == list(table["rank"] + 1)


@pytest.mark.parametrize(("seed", "table"), list(enumerate([*PAPER.values(), NINE_CARDINALS])))
def test_scenes_follow_the_distractor_rules(concepts, seed, table):
    scenes = make_scenes(concepts, table, seed)
    for target, (cells, vectors) in enumerate(zip(scenes.cells, scenes.vectors, strict=True)):
        likeness = concepts.visual @ concepts.visual[target]
        average = np.delete(likeness, target).mean()
        for scene, vector, (targets, objects) in zip(
            cells, vectors, table[["targets", "objects"]].to_numpy(), strict=True
        ):
            members = [member for member in scene if member != EMPTY]
            others = [member for member in members if member != target]
            assert len(members) == objects
            assert len(others) == len(set(others)) == objects - targets
            assert all(likeness[others] < average)
            assert abs(vector - concepts.visual[members].sum(axis=0)).max() < 1e-12


def test_scenes_depend_on_the_seed_alone(small):
    first, again, other = (make_scenes(small, PAPER["cardinals"], s).cells for s in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(np.sort(first), np.sort(other))


def test_similarities_of_orthogonal_concepts_match_the_formulas(orthogonal):
    table = make_scenes(orthogonal, PAPER["quantifiers"]).similarities()
    targets, others = table["targets"], table["objects"] - table["targets"]
    np.testing.assert_allclose(table["dot"], targets, atol=1e-6)
    np.testing.assert_allclose(table["cosine"], targets / np.sqrt(targets**2 + others), atol=1e-6)


def test_concatenated_scenes_match_a_construction_by_hand(small):
    scenes = make_scenes(small, PAPER["quantifiers"])
    real, ideal = np.zeros((2, 40, 24, 9, 8))
    for (target, row, cell), member in np.ndenumerate(scenes.cells):
        if member != EMPTY:
            real[target, row, cell], ideal[target, row, cell] = small.visual[[member, target]]
    real, ideal = real.reshape(-1, 72), ideal.reshape(-1, 72)
    centre = real.mean(axis=0)
    axes = np.linalg.svd(real - centre, full_matrices=False)[2][:8].T
    expected = np.sum(((real - centre) @ axes) * ((ideal - centre) @ axes), axis=1)
    table = scenes.similarities(concatenated=True)
    np.testing.assert_allclose(table["dot"], expected, atol=2e-3)
    np.testing.assert_allclose(table.query("expression == 'all'")["cosine"], 1, atol=1e-5)


def test_impossible_scenes_are_refused(orthogonal):
    with pytest.raises(ValueError, match="need 15 different distractors"):
        make_scenes(orthogonal, design({"one": ("1/16", "")}))
    for cell in ("3/2", "0/0", "2:5", "-1/4"):
        with pytest.raises(ValueError, match="not targets/objects"):
            design({"few": (cell, "")})


@pytest.mark.parametrize(
    ("scores", "precision", "top_two"),
    [
        ([4, 3, 2, 1], 1, 1),
        ([4, 2, 3, 1], (1 + 2 / 3) / 2, 0.5),
        ([1, 2, 3, 4], (1 / 3 + 2 / 4) / 2, 0),
        ([0, 0, 0, 0], 0.5, 0.5),
        ([2, 1, 1, 0], (1 + 2 / 3) / 2, 0.75),
    ],
)
def test_metrics_on_cases_worked_by_hand(scores, precision, top_two):
    scores, relevant = np.array(scores), np.array([True, True, False, False])
    assert metrics.average_precision(scores, relevant) == pytest.approx(precision)
    assert metrics.precision_at_two(scores, relevant) == pytest.approx(top_two)


def test_average_precision_agrees_with_scikit_learn_even_with_ties():
    rng = np.random.default_rng(0)
    scores = rng.integers(0, 12, (100, 8))
    relevant = rng.permuted(np.arange(8) < rng.integers(1, 5, (100, 1)), axis=1)
    expected = [average_precision_score(r, s) for r, s in zip(relevant, scores, strict=True)]
    np.testing.assert_allclose(metrics.average_precision(scores, relevant), expected)
    np.testing.assert_allclose(metrics.in_top_two(scores).sum(axis=1), 2)


@pytest.mark.parametrize("items", [4, 8])
def test_chance_is_the_mean_over_every_ranking(items):
    rankings, relevant = np.array(list(permutations(range(items)))), np.arange(items) < 2
    assert retrievals.chance(items) == pytest.approx(
        {
            "mAP": metrics.average_precision(rankings, relevant).mean(),
            "P2": metrics.precision_at_two(rankings, relevant).mean(),
        }
    )


def test_error_distances_and_tuning_worked_by_hand():
    confusion = pd.DataFrame([[4, 3, 1], [1, 6, 1], [0, 0, 8]])
    distances = retrievals.error_distances(confusion)
    np.testing.assert_allclose(distances["observed"], [5 / 6, 1 / 6])
    np.testing.assert_allclose(distances["chance"], [4 / 6, 2 / 6])
    np.testing.assert_allclose(retrievals.tuning(confusion).loc[[2, 3]], [[2, 0.5], [3, 0]])


def test_the_published_tables_agree_with_each_other():
    counts = published.TABLE_3["quantifiers"].to_numpy()
    assert set(counts.sum(axis=1)) == {376}
    p2 = published.TABLE_2["nn-cos"]["P2"]["quantifiers"]
    np.testing.assert_allclose(counts.diagonal() / 376, p2, atol=0.006)


def test_the_svm_finds_a_signal_and_does_not_invent_one():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"rank": np.tile(range(4), 100), "concept": np.repeat(range(100), 4)})
    table["signal"], table["noise"] = table["rank"] + rng.uniform(0, 0.1, 400), rng.random(400)
    table["leak"] = np.where(table["concept"] % 2, table["rank"], 3 - table["rank"])
    for kernel in experiments.KERNELS:
        assert svm_hits(table, "signal", kernel).mean() > 0.95
    assert svm_hits(table, "noise").mean() == pytest.approx(0.25, abs=0.07)
    assert svm_hits(table, "leak").mean() == 0  # what one half teaches is wrong for the other


def test_an_ideal_counter_retrieves_perfectly(orthogonal):
    scenes = make_scenes(orthogonal, PAPER["cardinals"])
    ideal = np.array([orthogonal.visual / n for n in (1, 2, 3, 4)])
    result = retrieve(Mappings("nn-dot", scenes.expressions, ideal), scenes)
    np.testing.assert_allclose(result.scores[["mAP", "P2"]], 1)
    np.testing.assert_allclose(result.confusion(), 24 * np.eye(4))
    assert list(result.confusion().index) == list(result.confusion()) == scenes.expressions


def test_lin_is_least_squares(small):
    scenes = make_scenes(small, PAPER["cardinals"])
    two = scenes.vectors[:, scenes.design.query("expression == 'two' and split == 'Train'").index]
    expected = LinearRegression().fit(np.repeat(small.words, 4, axis=0), two.reshape(-1, 8))
    np.testing.assert_allclose(fit("lin", scenes).predicted[1], expected.predict(small.words))


@pytest.mark.parametrize("hidden", [True, False])
@pytest.mark.parametrize("model", ["nn-cos", "nn-dot"])
def test_a_network_trains_as_plain_pytorch_does(small, model, hidden):
    scenes = make_scenes(small, design({"two": ("2/2 2/3 2/5", "2/4")}))
    torch.manual_seed(3)
    layers = []
    for inputs, outputs in [(8, 100), (100, 8)] if hidden else [(8, 8)]:
        layer = torch.nn.Linear(inputs, outputs, device="meta").to_empty(device="cpu")
        layer.weight.data = (2 * torch.rand(inputs, outputs).T - 1) / inputs**0.5
        layer.bias.data = (2 * torch.rand(outputs) - 1) / inputs**0.5
        layers.append(layer)
    network = torch.nn.Sequential(layers[0], torch.nn.ReLU(), *layers[1:])
    optimiser = torch.optim.Adam(network.parameters(), 0.01)
    words = torch.tensor(small.words).float()
    wanted = torch.tensor(scenes.vectors[:, :3]).float().flatten(0, 1)
    for _ in range(10):
        outputs = network(words.repeat_interleave(3, dim=0))
        if model == "nn-cos":
            loss = -torch.cosine_similarity(outputs, wanted).mean()
        else:
            loss = torch.mean((torch.linalg.vecdot(outputs, wanted) - 1) ** 2)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
    ours = fit(model, scenes, seed=3, steps=10, hidden=hidden).predicted[0]
    np.testing.assert_allclose(ours, network(words).detach(), atol=1e-3)


@pytest.mark.parametrize("model", MODELS)
def test_a_function_sees_only_its_own_train_scenes_of_known_concepts(small, model):
    scenes = make_scenes(small, PAPER["cardinals"])
    cells = make_scenes(small, PAPER["cardinals"], seed=1).cells
    own = scenes.design.query("expression == 'two' and split == 'Train'").index
    cells[:30, own] = scenes.cells[:30, own]
    first, second = (
        fit(model, s, steps=5, known=np.arange(30)).predicted
        for s in (scenes, replace(scenes, cells=cells))
    )
    np.testing.assert_allclose(first[1], second[1], atol=1e-6)
    assert not np.allclose(first[2], second[2], atol=1e-3)


@pytest.mark.slow
def test_meaningless_words_work_on_seen_concepts_only(small):
    seen, unseen = (
        cross_modal(small, [0, 1], models=["nn-cos"], steps=60, random_words=True, unseen=flag)
        for flag in (False, True)
    )
    assert seen.scores.query("expression == 'all'")["mAP"].min() > 0.95
    assert unseen.scores.query("expression == 'all'")["mAP"].mean() < 0.8
    np.testing.assert_allclose(unseen.confusion(kind="cardinals").sum(axis=1), 2 * 8)


def test_runs_share_no_seeds_and_allow_an_interval():
    assert not set(run_seeds(0, 5)) & set(run_seeds(1, 5))
    with pytest.raises(ValueError, match="runs must be from 2"):
        run_seeds(0, 1)
