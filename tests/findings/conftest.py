"""What each chapter says in words, against the results of the run that built its page.

Run `make book` first, then `make pages`.
"""

from pathlib import Path

import pandas as pd
import pytest

RESULTS = Path(__file__).parents[2] / "book" / "_build" / "results"


@pytest.fixture
def rows(request):
    """The results.csv of the chapter that the test's file is named for."""
    name = request.path.stem.removeprefix("test_says_").replace("_", "-")
    table = pd.read_csv(RESULTS / f"{name}.csv", dtype={"condition": str})
    return table.set_index(["experiment", "condition", "metric"]).sort_index()


@pytest.fixture
def found(rows):
    return rows["value"]
