"""A scale that is longer than Pezzelle et al.'s: nine cardinals."""

from numlib.quantifiers.designs import design

NUMBER_WORDS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine")


def _among(targets: int, *distractors: int) -> str:
    return " ".join(f"{targets}/{targets + others}" for others in distractors)


# Every number gets the distractors that Table 1 gives to "one", so that only the number differs.
# Test runs on to 15: otherwise "nine" could not err upwards, and would look precise.
NINE_CARDINALS = design(
    {word: (_among(n, 0, 2, 3, 5), _among(n, 1, 6)) for n, word in enumerate(NUMBER_WORDS, 1)}
    | {str(n): ("", _among(n, 1, 6)) for n in range(10, 16)}
)
