from numlib.pretrained import tables


def test_the_network_climbs_and_so_do_the_estimators(found):
    estimators = found["estimators", :, "mean level"].rename(float).sort_index()
    assert estimators.is_monotonic_decreasing
    levels = found["snapshots", :, "knower level"].rename(lambda name: int(name.split()[-1]))
    assert levels[levels.index.max()] > levels[levels.index.min()] + 3


def test_children_miss_by_four_and_the_snapshots_by_one(found):
    misses = found["beyond their level", :, "rms error"]
    assert misses[["children", "uniform snapshots"]].round().tolist() == [4, 1]


def test_the_diet_harms_the_large_numbers_and_does_not_help_the_small(found):
    diets = found["diets"].unstack()
    flat, skewed = (diets.loc[list(tables.family(f"strips-{x}"))] for x in ("16000", "skewed"))
    assert abs((skewed.mean() - flat.mean())["exact on 1 to 3"]) < 0.01
    for worse in ("exact on 5 to 8", "mean knower level"):
        assert skewed[worse].max() < flat[worse].min()
    assert (diets["miss past its level"].round() == 1).all()


def test_the_spread_grows_between_the_two_laws(found):
    slopes = found["scalar variability", :, "slope"]
    assert slopes[list(tables.family("uniform"))].between(0.5, 1).all()
    assert 0 < slopes["published"] < 0.5
