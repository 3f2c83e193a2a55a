"""One row of the verdicts page."""

from dataclasses import dataclass
from typing import Literal

Outcome = Literal["holds", "partly", "does not hold", "not tested"]


@dataclass(frozen=True)
class Verdict:
    """A paper's claim, the rule that judges it, and what the rule says of our measurements."""

    name: str  # a short id, such as "cosine-for-quantifiers"
    claim: str  # in our words
    rule: str
    published: str
    ours: str  # with its interval and sample size
    seeds: str  # the spread across seeds
    outcome: Outcome


def decide(*, holds: bool, partly: bool) -> Outcome:
    """The outcome of a rule with a strict and a lenient condition."""
    return "holds" if holds else "partly" if partly else "does not hold"
