"""Claims about shipped models, and how their training seeds add up to a verdict.

A rule is applied to each training seed. A claim holds if it holds for all of them, does not hold
if it fails for all, and otherwise holds partly.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from numlib.pretrained import tables
from numlib.verdicts.verdict import Outcome, Verdict, decide


class Finding(NamedTuple):
    headline: str  # one number, to set the seeds side by side
    detail: str
    holds: bool
    partly: bool


@dataclass(frozen=True)
class Claim:
    text: str
    rule: str
    published: str
    model: str
    test: Callable[[str], Finding]

    def judge(self) -> Verdict:
        """`ours` is the first training seed; `seeds` lists them all."""
        row = self.test.__name__.replace("_", "-"), self.text, self.rule, self.published
        findings = [self.test(run) for run in tables.family(self.model)]
        outcomes: set[Outcome] = {decide(holds=f.holds, partly=f.partly) for f in findings}
        seeds = "; ".join(f.headline for f in findings) if len(findings) > 1 else "one seed"
        return Verdict(
            *row, findings[0].detail, seeds, "partly" if len(outcomes) > 1 else min(outcomes)
        )


class Claims(list[Claim]):
    def add(self, model: str, text: str, rule: str, published: str = "no counts") -> Callable:
        """Register a test, which takes the name of one training seed of `model`."""
        return lambda test: self.append(Claim(text, rule, published, model, test))

    def judge(self, untested: dict[str, tuple[str, str]]) -> list[Verdict]:
        """One verdict for each claim, then one for each name, claim and reason in `untested`."""
        rest = [
            Verdict(name, *row, "no counts", "", "", "not tested") for name, row in untested.items()
        ]
        return [claim.judge() for claim in self] + rest
