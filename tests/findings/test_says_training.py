import numpy as np

from numbook import published
from numlib.pretrained import tables
from numlib.tasks.experiments import exact

RUNS = tables.family("uniform")


def test_the_live_run_learns_black_and_the_strip_model_dots(found, rows):
    assert found["live run", "160", "validation loss"] < 0.9
    assert found["live run", "160", "exact"] < 1 / 8
    assert rows["low"]["live run of strips", "4000", "exact objects"] > 0.5


def test_every_run_passes_the_authors_loss_within_40_000_images(found):
    assert (max(published.CURVE), published.IMAGES) == (544_000, 464_000)
    assert len(RUNS) == 5 and all(tables.log(run)["images"].max() == 40_000 for run in RUNS)
    assert (found["shipped"] < published.LOSS).all()


def test_nearly_every_pixel_is_guessed(found):
    assert found["conditional generation", "uniform", "pixels right"] > 0.97


def test_a_quarter_of_the_images_does_nearly_as_well(found):
    best = found["set size"][:, "best validation loss"]
    assert best["images-4000"] < 1.05 * best["images-16000"] < best["images-64"] / 2


def test_rough_number_comes_early_and_exact_number_late(found):
    share = found["through training"][:, "exact"]
    first, half, last = (share.filter(regex=f"after {n}$") for n in (4_000, 20_000, 40_000))
    assert first.min() > 2 / 8 and half.max() < last.min() and last.max() < 1
    assert np.ptp(last) > 0.15 and np.ptp(found["shipped"]) < 0.0015


def test_at_the_authors_loss_ours_count_about_as_well(found):
    ours = []
    for run in RUNS:
        loss = tables.log(run).set_index("images")["validation_loss"].loc[4_000::2]
        seen = (loss - published.LOSS).abs().idxmin()
        ours.append(found["through training", f"{run} after {seen}", "exact"])
    assert abs(np.mean(ours) - exact(published.counts("uniform")).value) < 0.05
