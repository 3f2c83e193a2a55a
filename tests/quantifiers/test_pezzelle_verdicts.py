import numpy as np
import pandas as pd
import pytest

from numbook.verdicts import pezzelle
from numlib.quantifiers.concepts import load_concepts


@pytest.mark.slow
def test_no_verdict_has_changed():
    verdicts = {verdict.name: verdict for verdict in pezzelle.judge()}
    failed = {name: v.outcome for name, v in verdicts.items() if v.outcome != "holds"}
    assert len(verdicts) == 28
    assert failed == dict.fromkeys(
        ["nn-cos-for-quantifiers", "best-on-few", "confused-few"], "does not hold"
    )
    beat_noise = {name for name, v in verdicts.items() if not v.needs_no_vision} - set(failed)
    assert beat_noise == {"test-quantifiers", "cardinal-by-cardinal", "neighbours-quantifiers"}
    by_hand = {  # from the paper's own tables
        "train-quantifiers": "+14.8%",  # 78.6 - 63.8
        "nn-cos-for-quantifiers": "+0.105",  # (3.15 - 2.73) / 4
        "best-on-most": "+0.010",  # .62 - .61
        "cardinal-by-cardinal": "+0.010",  # "four": .76 - .75
        "confused-few": "+27.4%",  # (141 - 38) / 376
        "opposite-cardinals": "6.8%",  # (41 + 10) / (376 + 378)
    }
    assert {name: verdicts[name].published.split()[1] for name in by_hand} == by_hand


@pytest.mark.slow
def test_a_seed_of_the_shipped_margins_is_recomputed():
    fresh = pezzelle.vision_margins(load_concepts(), [3])
    shipped = pd.read_csv(pezzelle.VISION, index_col=["vectors", "seed"]).loc[fresh.index]
    pd.testing.assert_frame_equal(fresh, shipped, atol=0.002)  # a few scenes lie on a boundary
    fresh = pezzelle.noise_margins(load_concepts(), [3])
    shipped = pd.read_csv(pezzelle.NOISE, index_col="seed").loc[[3]]
    pd.testing.assert_frame_equal(fresh, shipped, atol=0.03)  # training differs with the processor


def test_noise_keeps_nothing_of_the_concepts():
    logits, pooled = load_concepts(), load_concepts("pooled")
    noise = logits.as_noise(0)
    assert np.array_equal(noise.visual, pooled.as_noise(0).visual)
    assert np.allclose(np.linalg.norm(noise.visual, axis=1), 1)
    for other in (noise.words, logits.as_noise(1).visual):
        assert abs(np.corrcoef(noise.visual.ravel(), other.ravel())[0, 1]) < 0.03
