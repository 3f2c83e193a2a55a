"""A claim as its data file states it, and the verdict that it gets."""

import operator
import tomllib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean
from typing import Any, Literal

import numpy as np

from numbook import DATA
from numlib import checks
from numlib.stats import Estimate

Outcome = Literal["holds", "partly", "does not hold", "not tested"]
MARKS: dict[Outcome, str] = {"holds": "✓", "partly": "◐", "does not hold": "✗", "not tested": "–"}
Numbers = Mapping[str, Any]  # what a measure finds: floats, estimates or `Seeds`, by name
Conditions = Mapping[str, Mapping[str, float | str]]  # {"share": {"at_least": 0.95}}
COMPARISONS = {
    "at_least": operator.ge,
    "at_most": operator.le,
    "above": operator.gt,
    "below": operator.lt,
    "interval_above": operator.gt,
    "interval_below": operator.lt,
}
ENDS = {"interval_above": "low", "interval_below": "high"}
SHARED = {"rule", "measure", "ours", "detail", "holds", "partly", "seeds"}  # what `like` brings


@dataclass(frozen=True)
class Verdict:
    """One row of the verdicts page."""

    name: str
    claim: str
    rule: str
    published: str  # in the unit of `ours`, with where it comes from
    evidence: str
    note: str
    hindsight: str
    outcome: Outcome
    seeds: str  # the seeds behind it, and how each fared
    ours: str = ""  # the number that the rule decides on
    detail: str = ""
    null: str = ""  # the same number with noise in place of every vector
    needs_no_vision: bool = False  # the claim holds under that null too
    numbers: Numbers = field(default_factory=dict)  # all that its measure found


def value(number: Any) -> float:
    """A number, without its interval or its range over seeds."""
    return getattr(number, "value", number)


class Seeds(tuple[Any, ...]):
    """One number for each seed. It prints as their mean and range, or as the only one."""

    noun = "seeds"

    @property
    def values(self) -> list[float]:
        return [value(each) for each in self]

    @property
    def value(self) -> float:
        return fmean(self.values)

    def __format__(self, spec: str) -> str:
        if len(self) == 1:
            bare = isinstance(self[0], Estimate) and np.isnan(self[0].low)
            return format(self.value if bare else self[0], spec)
        least, most = (format(end(self.values), spec) for end in (min, max))
        if least == most:
            return f"{least} (all {len(self)} {self.noun})"
        return f"{self.value:{spec}} ({len(self)} {self.noun}: {least} to {most})"


class Networks(Seeds):
    """One number for each of a claim's members, which need not be seeds of one model."""

    noun = "networks"


@dataclass(frozen=True)
class Claim:
    """An entry of a claims file. `data/claims/README.md` explains the fields."""

    name: str
    phrases: Mapping[str, Any]  # what its texts may quote, besides its own numbers
    text: str
    rule: str
    ours: str
    holds: Conditions
    partly: Conditions = field(default_factory=dict)
    measure: str = ""
    options: Mapping[str, Any] = field(default_factory=dict)
    model: str = ""
    against: Sequence[str] = ()
    members: Sequence[str] = ()
    needs: str = "logs"
    detail: str = ""
    published: str = ""
    theirs: bool | str = False
    evidence: str = ""
    note: str = ""
    hindsight: str = ""
    seeds: str = ""
    null: str = ""

    def __post_init__(self) -> None:
        if not self.holds:
            raise ValueError(f"The claim {self.name} needs a condition in holds.")

    def outcome(self, numbers: Numbers) -> Outcome:
        holds, partly = (self._meets(each, numbers) for each in (self.holds, self.partly))
        return "holds" if holds else "partly" if partly else "does not hold"

    def _meets(self, conditions: Conditions, numbers: Numbers) -> bool:
        def find(name: str) -> Any:
            checks.one_of(f"number in the claim {self.name}:", name, numbers)
            return numbers[name]

        met = []
        for name, bounds in conditions.items():
            for word, bound in bounds.items():
                checks.one_of(f"comparison in the claim {self.name}:", word, COMPARISONS)
                number = find(name)
                if word in ENDS and not isinstance(number, Estimate):
                    raise ValueError(f"In the claim {self.name}, {name} has no interval.")
                left = getattr(number, ENDS[word]) if word in ENDS else value(number)
                right = value(find(bound)) if isinstance(bound, str) else bound
                met.append(COMPARISONS[word](left, right))
        return bool(met) and all(met)

    def _gather(self, seeds: Sequence[Numbers]) -> dict[str, Seeds]:
        kind = Networks if self.members else Seeds
        return {name: kind(each[name] for each in seeds) for name in (seeds or [{}])[0]}

    def quote(self, text: str, seeds: Sequence[Numbers] = ()) -> str:
        """Fill a text's braces with phrases, and with the numbers of these seeds."""
        numbers = self._gather(seeds)
        try:
            return text.format_map({**self.phrases, **numbers})
        except (KeyError, ValueError) as error:
            raise ValueError(
                f"The claim {self.name} cannot fill {text!r}: {error}. It may quote "
                f"{', '.join([*numbers, *self.phrases])}."
            ) from None

    def verdict(self, found: Sequence[Numbers], **judged: Any) -> Verdict:
        """The row for the numbers `found` on each seed. `judged` gives its other fields."""
        texts = ["rule", "published", "note", "hindsight", *["ours", "detail"] * bool(found)]
        row: dict[str, Any] = {key: self.quote(getattr(self, key), found) for key in texts}
        row |= {"evidence": self.evidence, "numbers": self._gather(found)}
        return Verdict(self.name, self.text, **row | judged)


def read(file: str) -> dict[str, Any]:
    try:
        return tomllib.loads((path := DATA / f"{file}.toml").read_text(encoding="utf-8"))
    except tomllib.TOMLDecodeError as error:
        raise ValueError(f"{path} is not valid TOML: {error}.") from None


def load(file: str, **facts: Any) -> list[Claim]:
    """The claims in `data/claims/<file>.toml`, in order. Their texts may quote the `facts`."""
    data, claims = read(f"claims/{file}"), dict[str, Claim]()
    phrases = {name: text.format_map(facts) for name, text in data.get("phrases", {}).items()}
    for name, entry in data["claim"].items():
        if like := entry.pop("like", None):
            checks.one_of(f"earlier claim for {name} to be like:", like, claims)
            entry = {key: getattr(claims[like], key) for key in SHARED} | entry
        try:
            claims[name] = Claim(name, facts | phrases, **data.get("defaults", {}) | entry)
        except TypeError as error:
            raise ValueError(f"In the claim {name} of {file}.toml: {error}") from None
    return list(claims.values())


def headlines(part: str, verdicts: Iterable[Verdict]) -> list[Verdict]:
    """The verdicts that a part of `data/claims/headlines.toml` names, in its plain words."""
    known, rows = {verdict.name: verdict for verdict in verdicts}, []
    for name, words in read("claims/headlines")[part].items():
        checks.one_of("claim in headlines.toml:", name, known)
        row = replace(known[name], **words)
        rows.append(replace(row, ours=row.ours.format_map(row.numbers) if row.numbers else ""))
    return rows
