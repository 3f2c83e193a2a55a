"""Judge claims about shipped models, and add their training seeds up to a verdict."""

import inspect
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from numbook import adults, children, plan, published
from numbook.verdicts import claims, drawings, inside, observers, rivals, tuning, weights
from numbook.verdicts.claims import MARKS, Claim, Numbers, Outcome, Verdict
from numbook.verdicts.sources import Authors, Source
from numlib import checks
from numlib.pretrained import tables
from numlib.stats import Estimate

ENOUGH = 3  # training seeds on each side, for a comparison of models to hold or to fail
MEASURES = {
    name: function
    for module in (drawings, weights, rivals, observers, tuning, inside)
    for name, function in inspect.getmembers(module, inspect.isfunction)
    if function.__module__ == module.__name__ and not name.startswith("_")
}


def load(file: str) -> list[Claim]:
    """The claims of a file, with the facts that their texts quote."""
    weight = adults.summary("pooled")["value"]
    return claims.load(
        file,
        runs=plan.RUNS,
        their_loss=published.LOSS,
        their_two_components=drawings.share(Authors("two-components"))["share"],
        tuning_seed=drawings.share(Source("budget-16000"), gives=6, experiment="best-alpha")[
            "share"
        ],
        childs_miss=children.miss_beyond(children.summary()),
        adults_sway=weight / weight["number"],
        adults_weber=adults.summary("subjects")["weber"].quantile([0.1, 0.9]).tolist(),
    )


def judge(file: str) -> list[Verdict]:
    """A verdict on each claim of "boccato", "beyond" or "inside"."""
    return [apply(claim, sides(claim)) for claim in load(file)]


def judge_again(model: str) -> list[Verdict]:
    """Boccato et al.'s claims about the main model, for "uniform-paper" or "uniform-authors"."""
    again = claims.read("claims/boccato")["again"]
    checks.one_of("model", model, again["notes"])
    verdicts = []
    for claim in load("boccato"):
        if evidence := again["evidence"].get(claim.name):
            note = again["notes"][model].get(claim.name, "")
            claim = replace(claim, model=model, evidence=evidence, note=note)
            claim = replace(claim, rule="", published="", theirs=False)  # they are as before
            verdicts.append(apply(claim, sides(claim)))
    return verdicts


def sides(claim: Claim) -> dict[str, list[Source]]:
    """The training seeds of each model that a claim names, or its members as one model's."""
    if claim.members:
        return {"": [Source(name) for name in claim.members]}
    models = filter(None, [claim.model, *claim.against])
    return {model: [Source(run) for run in tables.having(claim.needs, model)] for model in models}


def apply(claim: Claim, sides: Mapping[str, list[Source]]) -> Verdict:
    """The verdict on these seeds, beside the authors' by the same rule if the claim asks for it."""
    if claim.theirs:
        numbers = _measure(claim, Authors(claim.model))
        theirs = claim.quote(claim.ours if claim.theirs is True else claim.theirs, [numbers])
        text = f"Authors' notebook: {theirs}. By this rule: {claim.outcome(numbers)}."
        claim = replace(claim, published=text)
    if not all(sides.values()):
        return claim.verdict([], outcome="not tested", seeds="no training seed")
    if claim.against:
        return _compare(claim, sides)
    found = [_measure(claim, run) for runs in sides.values() for run in runs] or [_measure(claim)]
    outcomes = [claim.outcome(numbers) for numbers in found]
    marks = "".join(MARKS[outcome] for outcome in outcomes)
    parts = [marks] if len(found) > 1 else ["one network"] * len(sides)
    seeds = ", ".join(parts + _size(claim, found))
    return claim.verdict(found, outcome=combine(outcomes), seeds=seeds)


def combine(seeds: Sequence[Outcome]) -> Outcome:
    """A claim holds if it does for every seed, and partly if it at least partly does for most."""
    if seeds.count("holds") == len(seeds):
        return "holds"
    return "partly" if 2 * seeds.count("does not hold") < len(seeds) else "does not hold"


def _compare(claim: Claim, sides: Mapping[str, list[Source]]) -> Verdict:
    numbers = _measure(claim, *sides.values())
    outcome, lead = claim.outcome(numbers), "Training seeds"
    if min(map(len, sides.values())) < ENOUGH:
        outcome = "partly" if outcome == "holds" else "not tested"
        lead = "Too few training seeds to decide"
    seeds = ", ".join(f"{len(runs)} of {model}" for model, runs in sides.items())
    return claim.verdict([numbers], outcome=outcome, seeds=f"{lead}: {seeds}")


def _measure(claim: Claim, *sources: Source | list[Source]) -> Numbers:
    checks.one_of(f"measure in the claim {claim.name}:", claim.measure, MEASURES)
    try:
        return MEASURES[claim.measure](*sources, **claim.options)
    except Exception as error:
        error.add_note(f"In the claim {claim.name}, with the options {claim.options}.")
        raise


def _size(claim: Claim, found: Sequence[Numbers]) -> list[str]:
    """A seed's observations behind the first number that `ours` quotes, if it has an interval."""
    first = [each.get(name) for name in re.findall(r"{(\w+)", claim.ours)[:1] for each in found]
    sizes = sorted({number.n for number in first if isinstance(number, Estimate)})
    return ["n = " + " to ".join(f"{n:,}" for n in sizes[:1] + sizes[1:][-1:])] if sizes else []
