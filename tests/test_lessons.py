"""The crowds and shapes that the book's tallies meet, and the tally that is taught alone."""

import numpy as np
import pandas as pd
import pytest
import torch
from scipy import ndimage

import numlib
from numbook import lessons
from numbook.__main__ import main
from numbook.remake import tallies
from numlib.files import storage


def pieces_and_holes(image):
    ink = np.pad(image > 0, 1)
    return ndimage.label(ink, np.ones((3, 3)))[1], ndimage.label(~ink)[1] - 1


def test_a_crowd_has_its_count_and_half_leave_the_top_empty():
    data = lessons.crowds(400, range(1, 11), 0)
    assert [pieces_and_holes(image)[0] for image in data.images] == data.counts.tolist()
    assert set(data.counts) == set(range(1, 11))
    # Eight dots placed anywhere would all miss the top third in 4% of images.
    low = ~data.images[data.counts >= 8, :21].any(axis=(1, 2))
    assert 0.25 < low.mean() < 0.5


@pytest.mark.parametrize("name", lessons.SHAPES)
def test_each_shape_is_one_piece_and_only_a_ring_has_a_hole(name):
    for radii in tallies.RADII.values():
        data = lessons.shapes([name], radii, tallies.TESTS, tallies.TEST_SEED)
        assert {pieces_and_holes(image) for image in data.images} == {(1, int(name == "ring"))}


def test_the_lessons_hold_as_many_solid_shapes_as_they_say():
    data = lessons.shapes(lessons.TAUGHT, tallies.TAUGHT_RADII, 150, 0, most=3)
    assert [pieces_and_holes(image) for image in data.images] == [(n, 0) for n in data.counts]


@pytest.mark.parametrize("subtracts", [False, True])
def test_only_a_tally_that_subtracts_can_fall(subtracts):
    tally, image = tallies.Tally(subtracts), lessons.shapes(["cross"], (8, 8), 1, 0).images
    torch.nn.init.zeros_(tally.eye[-1].weight)
    tally.eye[-1].bias.data = torch.tensor([-30.0, 30])
    assert tally.tally(torch.tensor(image))[0, -1].item() == pytest.approx(
        -np.count_nonzero(image) * subtracts, abs=1e-3
    )


def test_a_part_of_the_shipped_table_is_recomputed():
    for run, network in [
        ("subtracts", tallies.load()),
        ("counting-64", numlib.load_model("counting-64")),
    ]:
        row = tallies.table().set_index(["run", "shape", "size"]).loc[run, "cross", "larger"]
        data = lessons.shapes(["cross"], (12, 16), row["n"], tallies.TEST_SEED)
        assert row["weights"] == storage.digest(network.state_dict())
        assert row["value"] == pytest.approx(tallies.totals(network, data).mean(), abs=0.005)


@pytest.mark.slow
def test_remaking_teaches_a_tally_and_writes_its_table(tmp_path, monkeypatch):
    for name, value in {"SEEDS": (0,), "IMAGES": 60, "STEPS": 60, "TESTS": 2}.items():
        monkeypatch.setattr(tallies, name, value)
    main(["models", "tallies", "--to", str(tmp_path)])
    table = pd.read_csv(tmp_path / "tallies.csv").query("run == 'subtracts'")
    taught = tallies.load(tmp_path / "tally.safetensors")
    assert set(table["weights"]) == {storage.digest(taught.state_dict())}
    data = lessons.shapes(lessons.TAUGHT, tallies.TAUGHT_RADII, 60, 1, most=3)
    assert np.corrcoef(tallies.totals(taught, data), data.counts)[0, 1] > 0.6
