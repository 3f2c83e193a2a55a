"""What `your-own-experiment` says in words."""


def test_the_dots_shrink_and_it_draws_fewer_of_them(found, rows):
    assert found["stimuli", "taught", "kept their dots"] >= 0.95
    by_ink = found["before", "all", "dot size"] / found["after", "all", "dot size"]
    drawn = rows.loc["after", "held out", "objects per request"]
    assert by_ink > 1.3 and drawn["high"] < 1
