import numpy as np
import pandas as pd
import pytest
from PIL import Image

from numbook import patchworks
from numbook.__main__ import main
from numbook.remake import patchwork_cues
from numlib.quantifiers.concepts import load_concepts

COUNT = 20


def colour(concept):
    return (concept + 1, 0, 0)


def census(pictures):
    """An ideal encoder: how many cells each concept fills."""
    reds = [np.asarray(picture)[37::75, 37::75, 0].ravel() for picture in pictures]
    return np.array([[np.sum(red == c + 1) for c in range(COUNT)] for red in reds], dtype=float)


def blurred(pictures):
    """Makes each concept a little like the next, so that the others are unlike it."""
    counts = census(pictures)
    return counts + 0.01 * np.roll(counts, 1, axis=1)


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    album = {f"c{c}": [Image.new("RGB", (224, 224), colour(c))] * 4 for c in range(COUNT)}
    seen = []

    def encode(pictures):
        seen.append(census(pictures))
        return census(pictures)

    def read(sentences):  # knows the concept, and no quantity
        return np.array([np.eye(COUNT)[int(s.split()[-1].strip("cs"))] for s in sentences])

    made = patchwork_cues.measure(album, {"ResNet-50": blurred, "SigLIP": encode}, read, seed=0)
    folder = tmp_path_factory.mktemp("patchworks")
    for name, table in zip(("cues", "sentences"), made, strict=True):
        table.to_csv(folder / f"patchwork-{name}.csv.gz", index=False)
    return *patchworks.load_patchworks(folder), np.array(seen[COUNT : 3 * COUNT : 2])


def test_each_picture_holds_its_targets_and_different_distractors(tables):
    for target, scenes in enumerate(tables[2]):
        assert scenes[:, target].tolist() == patchwork_cues.COMBINATIONS["targets"].tolist()
        assert scenes.sum(axis=1).tolist() == patchwork_cues.COMBINATIONS["objects"].tolist()
        assert np.delete(scenes, target, axis=1).max() == 1


def test_an_encoder_that_counts_gives_the_dot_product_worked_by_hand(tables):
    whole = tables[0].query("encoder == 'SigLIP' and scene == 'whole' and about == 'target'")
    # A target's unit vector is e - 1/20 over its length, and the centre is orthogonal to it.
    expected = (whole["targets"] - whole["objects"] / COUNT) / np.sqrt(1 - 1 / COUNT)
    assert len(whole) == 32 * COUNT and np.allclose(whole["dot"], expected)


def test_for_an_encoder_that_adds_the_cells_add_up_to_the_whole(tables):
    by_scene = tables[0].query("encoder == 'SigLIP'").set_index("scene")[["cosine", "dot"]]
    assert np.allclose(by_scene.loc["cells added"], by_scene.loc["whole minus empty"])


@pytest.mark.slow
def test_the_rules_can_be_met_and_the_nulls_fail(tables):
    accuracy = patchworks.accuracies(*tables[:2])
    leads = patchworks.margins(accuracy)["cardinals", "SigLIP", "whole"]
    assert all(lead.low > 0.2 and lead.n == COUNT for lead in leads.values())
    assert (accuracy.loc["cardinals", "SigLIP", "whole", "sentence", "target"] == 0.25).all()


def test_a_sentence_is_matched_with_its_own_concepts_pictures(tables):
    alone = tables[1].query("targets == objects").groupby("about")["all"]
    assert alone.min()["target"] == pytest.approx(1) and alone.max()["another"] == 0


@pytest.mark.parametrize(
    ("expression", "concept", "expected"),
    [
        ("one", "fox", "one fox"),
        ("three", "red_panda", "three red pandas"),
        ("two", "butterfly", "two butterflies"),
        ("four", "sheep", "four sheep"),
        ("most", "bench", "most of the objects are benches"),
        ("no", "mouse", "none of the objects are mice"),
    ],
)
def test_sentences_are_english(expression, concept, expected):
    assert patchwork_cues.sentence(expression, concept) == expected


@pytest.mark.slow
def test_the_command_resumes_without_encoding_again(tmp_path, monkeypatch, capsys):
    for c in range(COUNT):
        (tmp_path / "photos" / f"c{c}").mkdir(parents=True)
        for n in range(4):
            Image.new("RGB", (8, 6), colour(c)).save(tmp_path / "photos" / f"c{c}" / f"{n}.png")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(patchwork_cues, "COMBINATIONS", patchwork_cues.COMBINATIONS[4:6])
    for output, encode, read in [("a", blurred, lambda s: np.eye(8, COUNT)), ("b", None, None)]:
        monkeypatch.setattr(patchwork_cues.photos, "encoder", lambda *_, e=encode, **__: e)
        monkeypatch.setattr(patchwork_cues, "_reader", lambda read=read: read)
        main(["patchworks", "photos", "--to", output, "--concepts", str(COUNT), "--cache", "cache"])
    pd.testing.assert_frame_equal(*(patchworks.load_patchworks(f)[0] for f in "ab"))
    with pytest.raises(SystemExit):
        main(["patchworks", "photos", "--to", "c"])
    assert "from 20 to the 20 in photos" in capsys.readouterr().err


def test_the_shipped_tables_hold_the_concepts_that_the_seed_draws():
    cues, matches = patchworks.load_patchworks()
    drawn = np.random.default_rng(0).permutation(load_concepts().names)[:36]
    assert list(cues["name"].unique()) == list(matches["name"].unique()) == list(drawn)
    alone = cues.query("scene == 'summed' and about == 'target' and targets == objects")
    assert np.allclose(alone["dot"], alone["targets"]) and np.allclose(alone["cosine"], 1)
