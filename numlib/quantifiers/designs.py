"""Which mixtures of targets and distractors stand for each expression."""

from collections.abc import Mapping

import pandas as pd

Designs = Mapping[str, pd.DataFrame]  # by kind of word: "quantifiers" or "cardinals"
NUMBER_WORDS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine")


def design(table: dict[str, tuple[str, str]]) -> pd.DataFrame:
    """One row per combination, from `{expression: (Train, Test)}` in the order of the scale.

    As in the paper, "2/5" is two targets among five objects.
    """
    rows = []
    for rank, (expression, splits) in enumerate(table.items()):
        for split, combinations in zip(("Train", "Test"), splits, strict=True):
            for combination in combinations.split():
                targets, _, objects = combination.partition("/")
                whole = targets.isdecimal() and objects.isdecimal()
                if not whole or int(objects) < max(int(targets), 1):
                    raise ValueError(
                        f"{combination!r} for {expression!r} is not targets/objects, such as 2/5."
                    )
                rows.append((expression, rank, split, int(targets), int(objects)))
    return pd.DataFrame(rows, columns=["expression", "rank", "split", "targets", "objects"])


# Table 1 of the paper.
PAPER = {
    "quantifiers": design(
        {
            "no": ("0/1 0/2 0/3 0/4", "0/5 0/8"),
            "few": ("1/6 2/5 2/7 3/8", "1/7 4/9"),
            "most": ("2/3 3/4 3/5 4/5", "4/6 6/8"),
            "all": ("1/1 2/2 3/3 4/4", "5/5 9/9"),
        }
    ),
    "cardinals": design(
        {
            "one": ("1/1 1/3 1/4 1/6", "1/2 1/7"),
            "two": ("2/2 2/3 2/5 2/7", "2/4 2/9"),
            "three": ("3/3 3/4 3/5 3/8", "3/7 3/9"),
            "four": ("4/4 4/5 4/6 4/7", "4/8 4/9"),
        }
    ),
}

# Few is up to a quarter, some up to a half, and almost all from four fifths. Between the ends of
# the scale, no Test ratio occurs in Train.
SIX_QUANTIFIERS = design(
    {
        "no": ("0/1 0/2 0/3 0/4", "0/5 0/8"),
        "few": ("1/4 1/6 1/8 2/9", "1/7 2/10"),
        "some": ("1/3 2/4 2/7 3/7", "2/5 3/8"),
        "most": ("2/3 3/4 4/7 5/8", "3/5 5/7"),
        "almost all": ("4/5 6/7 7/8 9/10", "5/6 8/9"),
        "all": ("1/1 2/2 3/3 4/4", "5/5 9/9"),
    }
)


def _among(targets: int, *distractors: int) -> str:
    return " ".join(f"{targets}/{targets + others}" for others in distractors)


# Every number gets the distractors that Table 1 gives to "one", so that only the number differs.
# Test runs on to 15: otherwise "nine" could not err upwards, and would look precise.
NINE_CARDINALS = design(
    {word: (_among(n, 0, 2, 3, 5), _among(n, 1, 6)) for n, word in enumerate(NUMBER_WORDS, 1)}
    | {str(n): ("", _among(n, 1, 6)) for n in range(10, 16)}
)
