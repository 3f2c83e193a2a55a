from test_verdict_links import page


def test_the_headlines_fared_as_the_text_says():
    papers, ours = (
        [badge.text.strip("✓◐✗† ") for badge in table.select("b")]
        for table in page("verdicts.html").select("table.numlib-words")[:2]
    )
    assert papers[:2] == ["holds"] * 2  # it learns to draw a number
    assert papers[4:8] == ["partly"] * 4  # new numbers, and the number line
    assert papers[8:10] == ["holds ∅"] * 2  # the split, which needs no vision
    assert ours.count("does not hold") >= 3
