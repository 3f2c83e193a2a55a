from itertools import product

import pytest

KINDS = ("quantifiers", "cardinals")


@pytest.fixture
def leads(rows):
    return rows.xs(("pictures", "lead over other measure"), level=[0, 2])


def test_in_whole_pictures_the_split_is_gone(leads):
    for kind, network in product(KINDS, ("SigLIP", "ResNet-50")):
        assert leads["low"][f"{kind}, {network}, whole"] < 0
        assert leads["low"][f"{kind}, {network}, summed"] > 0.2
    assert 0 < leads["low"]["quantifiers, SigLIP, whole minus empty"] < 0.05


@pytest.mark.parametrize("kind", KINDS)
def test_adding_cells_brings_back_most_for_siglip_and_little_for_the_resnet(leads, kind):
    siglip, resnet = (
        leads["value"][f"{kind}, {network}, cells added"]
        / leads["value"][f"{kind}, {network}, summed"]
        for network in ("SigLIP", "ResNet-50")
    )
    assert siglip > 0.5 and resnet < 0.2


@pytest.mark.parametrize("kind", KINDS)
def test_the_sentences_do_not_clearly_beat_their_null(rows, kind):
    assert rows["low"]["pictures", f"{kind}, SigLIP, sentence", "lead over null"] < 0
