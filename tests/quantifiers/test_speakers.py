import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from scipy.stats import pearsonr

from numbook import speakers
from numbook.remake import speaker_fits
from numbook.remake.speaker_fits import read_choices
from numbook.speakers import QUANTIFIERS, RATIOS
from numlib.quantifiers.concepts import Concepts, load_concepts, unit


def made_up(proportions):
    """Speakers who favour the word nearest to the proportion, on an even scale."""
    return softmax(-30 * (proportions[:, None] - np.linspace(0, 1, 9)) ** 2, axis=1)


PROPORTIONS = np.array([targets / (targets + others) for targets, others in RATIOS])
CHOICES = made_up(PROPORTIONS)
TIDY = pd.DataFrame(
    [
        (*ratio, word, share)
        for ratio, row in zip(RATIOS, CHOICES, strict=True)
        for word, share in zip(QUANTIFIERS, row, strict=True)
    ],
    columns=["targets", "others", "quantifier", "share"],
)


@pytest.fixture(scope="module")
def small():
    visual = unit(np.random.default_rng(0).standard_normal((60, 50)))
    return Concepts(tuple(map(str, range(60))), visual, visual)


def test_both_layouts_give_the_choices(tmp_path):
    codes = ["0Y", *(f"{targets}{others}" for targets, others in RATIOS[1:-1]), "X0"]
    rows = [["ratio", *codes]] + [
        [str(i), word.replace(" ", "_"), *map(str, CHOICES[:, i])]
        for i, word in enumerate(QUANTIFIERS)
    ]
    (tmp_path / "authors.txt").write_text("\n".join(map("\t".join, rows)), encoding="utf-8")
    shuffled = TIDY.sample(frac=1, random_state=0)
    shuffled.to_csv(tmp_path / "plain.csv", index=False)
    shuffled.to_csv(tmp_path / "excel.csv", index=False, sep=";", decimal=",", encoding="utf-8-sig")
    for name in ("authors.txt", "plain.csv", "excel.csv"):
        np.testing.assert_allclose(read_choices(tmp_path / name), CHOICES)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (TIDY.iloc[1:], "no share for 'none' at"),
        (TIDY.replace("few", "a few"), "'a few' is not one of"),
        (TIDY.rename(columns={"share": "p"}), "no column for the share"),
        (TIDY.assign(share=TIDY["share"] * 100), "at 0:1 must be 0 to 1 and sum to 1"),
        (pd.concat([TIDY, TIDY.iloc[:1]]), "duplicate"),
    ],
)
def test_bad_choices_are_refused(tmp_path, table, message):
    table.to_csv(tmp_path / "choices.csv", index=False)
    with pytest.raises(ValueError, match=message):
        read_choices(tmp_path / "choices.csv")


def test_each_concept_meets_each_ratio_once_at_varied_sizes(small):
    scenes = speakers.speaker_scenes(small, seed=0)
    assert len(scenes) == scenes.groupby(["concept", "rank"]).ngroups == 60 * 17
    np.testing.assert_allclose(scenes["proportion"], PROPORTIONS[scenes["rank"]])
    assert set(scenes["objects"]) == set(range(3, 21))


def test_curves_recover_known_speakers_between_the_ratios():
    between = np.array([0.15, 0.45, 0.7])
    fitted = speaker_fits.fit_curves(PROPORTIONS, CHOICES)(between)
    np.testing.assert_allclose(fitted, made_up(between), atol=0.02)


@pytest.mark.slow
def test_held_out_ratios_cannot_be_memorised(small):
    arbitrary = np.random.default_rng(0).dirichlet(np.ones(9), len(RATIOS))
    lawful, lawless = (
        speaker_fits.score(small, choices, [0]).set_index(["held_out", "cue"])["r"]
        for choices in (CHOICES, arbitrary)
    )
    assert lawful["ratios and concepts", "proportion"] > 0.98
    assert lawless["concepts", "proportion"] > 0.5
    assert lawless["ratios and concepts", "proportion"] < 0.2


def test_shipped_tables_belong_to_the_shipped_features():
    curves, scores = speakers.load_speakers()
    assert set(scores["features_sha256"]) == {speaker_fits.features_hash()}
    np.testing.assert_allclose(curves[QUANTIFIERS].sum(axis=1), 1, atol=1e-4)
    # The true proportion's curves stand in for the speakers, whose choices are not shipped.
    scenes = speakers.speaker_scenes(load_concepts(), seed=99)
    people = speakers.predict(curves, "proportion", scenes["proportion"])
    shipped = scores.query("held_out == 'concepts'").groupby("cue")["r"].mean()
    for cue in ("cosine", "dot"):
        agreement = pearsonr(speakers.predict(curves, cue, scenes[cue]), people, axis=1).statistic
        assert agreement.mean() == pytest.approx(shipped[cue], abs=0.02)
