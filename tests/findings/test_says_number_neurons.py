import pytest

UNTRAINED = ["untrained", "untrained-1", "untrained-2"]


@pytest.fixture
def shipped(found):
    return found["shipped"].unstack()


def test_the_untrained_have_more_but_theirs_dwindle(shipped):
    trained, untrained = shipped.loc["resnet"], shipped.loc[UNTRAINED]
    assert (shipped["tuned"] > 2 * shipped["shuffled"]).all()
    assert untrained["tuned"].min() > trained["tuned"]
    assert untrained["kept"].max() < 0.7 and trained["kept"] > 0.95
    assert trained["tuned again"] == pytest.approx(1 / 3, abs=0.03)


def test_in_no_network_do_half_follow_number(shipped):
    assert shipped["number"].max() < 0.5 and (shipped["contour"][UNTRAINED] > 0.5).sum() == 2
    assert shipped["contour"]["resnet"] == pytest.approx(shipped["number"]["resnet"], abs=0.03)


def test_the_read_out_hardly_misses_them(shipped):
    assert (shipped["weber without them"] / shipped["weber before"]).max() < 1.05
    assert (shipped["random lesions beaten"] == 1).sum() == 1
