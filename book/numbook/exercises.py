"""Tell a student whether an answer is right. The answers are in `data/exercises/CHAPTER.toml`.

A table there is named for the exercise's number. It has a `hint`, and either the range of right
numbers as `between`, or the right word or value as `equals`.
"""

import tomllib
from numbers import Real
from typing import Any

import numpy as np

from numbook import DATA
from numlib.stats import Estimate


def check(exercise: str, answer: Any) -> None:
    """`exercise` reads like "primer 2". The answers are those of the default parameters."""
    chapter, _, number = exercise.rpartition(" ")
    file = DATA / "exercises" / f"{chapter}.toml"
    key = tomllib.loads(file.read_text("utf-8") if file.is_file() else "").get(number)
    if key is None:
        raise ValueError(f"There is no exercise {exercise!r} in {file.parent}.")
    answer = _plain(answer)
    if answer is ...:
        print("Not answered yet: put your answer in place of the three dots.")
    elif "between" in key and (isinstance(answer, bool) or not isinstance(answer, Real)):
        print(f"The answer should be one number, and this is a {type(answer).__name__}.")
    elif _right(key, answer):
        print("✓ Right.")
    else:
        print(f"✗ Not yet, at least with the default parameters. Hint: {key['hint']}")


def _plain(answer: Any) -> Any:
    """An estimate's value, or the one item of an array, tensor or column."""
    if isinstance(answer, Estimate):
        return answer.value
    answer = answer.tolist() if hasattr(answer, "tolist") else answer
    return _plain(answer[0]) if isinstance(answer, list) and len(answer) == 1 else answer


def _right(key: dict[str, Any], answer: Any) -> bool:
    if "between" in key:
        return key["between"][0] <= answer <= key["between"][1]
    if isinstance(answer, str):
        return answer.strip(" .").casefold() == str(key["equals"]).casefold()
    return np.array_equal(answer, key["equals"])
