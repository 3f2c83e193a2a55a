import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

from numbook import published, retrievals
from numbook.figures import quantifiers as charts
from numbook.figures import quantifiers_tables as tables
from numlib.quantifiers.concepts import Concepts, load_concepts
from numlib.quantifiers.designs import PAPER
from numlib.quantifiers.experiments import cross_modal, vision_only
from numlib.quantifiers.photos import save_features
from numlib.quantifiers.scales import load_quantifiers

RANGES = "quantifier,from,to\nnessuno,0%,0%\nmetà,50%,50%\ntutti,100%,100%\n"


def load(tmp_path, content):
    (tmp_path / "q.csv").write_text(content, encoding="utf-8")
    return load_quantifiers(tmp_path / "q.csv")


def test_a_range_gets_six_combinations_as_worked_by_hand(tmp_path):
    table = tables.combinations(load(tmp_path, RANGES))
    assert " ".join(table["metà"]) == "1/2 3/6 4/8 6/12 2/4 5/10"
    assert " ".join(table["tutti"]) == "1/1 4/4 6/6 9/9 3/3 7/7"


def test_table_1_reads_as_printed():
    table = tables.combinations(*PAPER.values())
    assert " ".join(table.loc["Train", 2]) == "0/2 2/5 3/4 2/2 1/3 2/3 3/4 4/5"
    assert " ".join(table.loc["Test", 2]) == "0/8 4/9 6/8 9/9 1/7 2/9 3/9 4/9"


def test_every_combination_lies_in_its_range_and_test_is_new():
    rng = np.random.default_rng(0)
    for low in rng.integers(0, 80, 8):
        high = low + rng.integers(15, 21)
        table = {"quantifier": ["a", "b"], "from": [f"{low}%", 1], "to": [high / 100, 1]}
        own = load_quantifiers(pd.DataFrame(table)).query("expression == 'a'")
        assert (100 * own["targets"]).between(low * own["objects"], high * own["objects"]).all()
        assert len(own.drop_duplicates(["targets", "objects"])) == 6


def test_spelling_and_order_do_not_change_the_design(tmp_path):
    messy = "\ufeffMy scale\r\nWord;Min;Max\r\ntutti;1;100 %\r\n metà ;0,5;1/2\r\nnessuno;0;0,0\r\n"
    pd.testing.assert_frame_equal(load(tmp_path, messy), load(tmp_path, RANGES))


def test_ratios_can_be_written_so_that_no_spreadsheet_sees_a_date(tmp_path):
    listed = "quantifier,train,test\nfew,1/6 2/5,1/7\nmost,2/3 3/4,4/6\n"
    for table in (listed, RANGES.replace("50%", "1/2")):
        assert load(tmp_path, table.replace("/", " of ")).equals(load(tmp_path, table))


def test_published_values_go_with_the_papers_ratios_and_not_its_words(tmp_path):
    listed = (
        "quantifier,train,test\nall,1/1 2/2 3/3 4/4,5/5 9/9\nfew,1/6 2/5 2/7 3/8,1/7 4/9\n"
        'most,"2/3, 3/4, 3/5, 4/5",4/6 6/8\nno,0/1 0/2 0/3 0/4,0/5 0/8\n'
    )
    pd.testing.assert_frame_equal(load(tmp_path, listed), PAPER["quantifiers"])
    assert published.applies("quantifiers", load(tmp_path, listed))
    assert not published.applies("quantifiers", load(tmp_path, listed.replace("4/9", "1/9")))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (RANGES + "pochi,1,25", "line 5: '25' is not a ratio"),
        (RANGES + "pochi,,25%", "line 5: '' is not a ratio"),
        (RANGES + "pochi,30%,10%", "line 5: fewer than six"),
        (RANGES + "Tutti,1%,9%", "line 5: 'Tutti' is already"),
        (RANGES + "two,1%,9%", "one of the cardinals"),
        (RANGES + "$x$,1%,9%", "markup"),
        ("quantifier,from\na,0\nb,1", "from and to"),
        ("quantifier,from,to\na,0,1", "from 2 to 12"),
        ("quantifier,train,test\na,0/1,0/2\nb,1/1 2/2,3/3", "line 3: every quantifier"),
        ("quantifier,train,test\na,0/1,0/1\nb,1/1,3/3", "line 2: a combination is listed twice"),
        ("quantifier,train,test\na,0/1,\nb,1/1,3/3", "line 2: give train and test"),
        ("quantifier,train,test\na,0/1,0/21\nb,1/1,3/3", "at most 20 objects"),
        ("quantifier,train,test\na,0/1,half\nb,1/1,3/3", "not targets/objects"),
        ("quantifier,train,test\na,0/1,02-Jan\nb,1/1,3/3", "is a date.*1 of 4"),
        (RANGES + "pochi,1%,1/4/2026", "is a date"),
        (RANGES + "pochi,1%,2026-01-04 00:00:00", "is a date"),
    ],
)
def test_a_faulty_table_is_refused_by_line(tmp_path, content, message):
    with pytest.raises(ValueError, match=message):
        load(tmp_path, content)


@pytest.mark.slow
def test_both_experiments_and_their_displays_take_the_users_scale(tmp_path):
    designs = PAPER | {"quantifiers": load(tmp_path, RANGES)}
    visual = np.eye(20) + 1e-9 * np.roll(np.eye(20), 1, axis=1)
    concepts = Concepts(tuple(map(str, range(20))), visual, visual)
    svm = vision_only(concepts, [0], designs).query("kind == 'quantifiers'").set_index("cue")
    # Both "metà" and "tutti" have Train scenes with 1, 4 and 6 targets: 3 of 12 must be missed.
    assert svm["accuracy"]["cosine"] > 0.9 and svm["accuracy"]["dot"] == 0.75

    retrieval = cross_modal(concepts, [0, 1], designs, steps=1)
    assert retrievals.chance_in(designs["quantifiers"]) == retrievals.chance(6, 2)
    scores = tables.retrieval_scores(retrieval, designs)
    assert list(scores.loc["tutti"].index) == ["this run"]
    assert list(scores.loc["two"].index) == ["this run", "published"]
    assert scores.loc[("chance", "quantifiers"), ("lin", "P2")] == "0.33"
    confusions = tables.confusions(retrieval, designs)
    # Three counts, with nothing published beside them, and a gap under the fourth cardinal.
    assert list(confusions.loc["tutti"].str.replace(r"^\d+$", "n", regex=True)) == [*"nnn", ""]
    assert confusions.loc["one"].iloc[0].endswith(" (168)")
    plt.switch_backend("agg")
    figure = charts.mean_average_precision(retrieval, designs)
    assert ["published" in a.get_legend_handles_labels()[1] for a in figure.axes] == [False, True]
    plt.close(figure)


def test_concepts_find_their_words_in_another_language(tmp_path):
    seen, meant = np.random.default_rng(0).standard_normal((2, 4, 5))
    english, italian = ["dog", "red_panda", "cane", "pizza"], ["cane", "panda_minore", "bastone"]
    features, words = tmp_path / "features.txt", tmp_path / "it.txt"
    save_features(dict(zip(english, seen, strict=True)), features)
    save_features(dict(zip(english, meant, strict=True)), tmp_path / "en.txt")
    save_features(dict(zip([*italian, "pizza"], meant, strict=True)), words)
    names = tmp_path / "names.csv"
    names.write_text("Concept;Word\npizza;pizza\nDog;Cane\nred panda;panda minore\ncane;bastone\n")

    expected = load_concepts(features, tmp_path / "en.txt", dimensions=3)
    mapping = dict(zip(english, [*italian, "pizza"], strict=True))
    for given in (names, mapping):
        found = load_concepts(features, words, names=given, dimensions=3)
        assert found.names == expected.names and np.allclose(found.words, expected.words)

    # The English "cane" has an Italian vector too: the dog's.
    with pytest.raises(ValueError, match="no word for 1 of the 4 concepts: cane"):
        load_concepts(features, words, names=mapping | {"cane": ""}, dimensions=3)
    with pytest.raises(ValueError, match="'DOG' already has another word"):
        load_concepts(features, words, names=mapping | {"DOG": "pizza"}, dimensions=3)
