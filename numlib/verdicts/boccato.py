"""The empirical claims of Boccato, Testolin & Zorzi (2021), judged on the shipped models.

Unless a rule says otherwise, counts are by the paper's counter, on the shipped tables of 256
samples a condition.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from numlib import stats
from numlib.counters import count_area, count_resnet
from numlib.models import components
from numlib.models.checkpoints import describe, load_model
from numlib.models.transformer import PixelTransformer
from numlib.pretrained import plan, tables
from numlib.pretrained.tables import samples
from numlib.stimuli.datasets import make_dataset
from numlib.tasks.experiments import exact, swapped
from numlib.verdicts import published
from numlib.verdicts.claims import Claims, Finding
from numlib.verdicts.verdict import Verdict

CLAIMS = Claims()
claim = CLAIMS.add


def _quote(estimate: stats.Estimate) -> str:
    return f"{estimate:.1%} of {estimate.n:,}"


def _gives(table: pd.DataFrame, n: int, by: str = "generated") -> stats.Estimate:
    return stats.share(table[by] == n)


def _at_least(estimate: stats.Estimate, holds: float, partly: float, note: str = "") -> Finding:
    value = estimate.value
    return Finding(f"{value:.1%}", _quote(estimate) + note, value >= holds, value >= partly)


def _above(high: stats.Estimate, low: stats.Estimate, spec: str = ".1%") -> Finding:
    detail = f"{high:{spec}} of {high.n:,}, against {low:{spec}} of {low.n:,}"
    headline = f"{high.value:{spec}} against {low.value:{spec}}"
    return Finding(headline, detail, high.low > low.high, high.value > low.value)


def _peaks(table: pd.DataFrame) -> Finding:
    modes = table.groupby("asked")["generated"].agg(lambda counts: counts.mode()[0])
    right = modes == modes.index
    detail = (
        f"peaks right for {right.sum()} of {len(right)}; exact in {_quote(exact(table))}, "
        f"by objects {exact(table, 'objects').value:.1%}"
    )
    return Finding(f"{exact(table).value:.1%}", detail, right.all(), right.mean() >= 0.5)


def _off_by_one(table: pd.DataFrame) -> stats.Estimate:
    errors = (table["generated"] - table["asked"]).abs()
    return stats.share(errors[errors > 0] == 1)


def _theirs(experiment: str, where: str = "asked >= 0") -> str:
    return f"exact in {exact(published.counts(experiment).query(where)).value:.1%}"


PEAKS = "The commonest count is the one asked for, for every number; partly, for half of them."
APART = "Holds if the 95% intervals are apart; partly if only the means differ that way."
SIX = published.counts("alpha").groupby("asked")["generated"]


# fmt: off
@claim("non-uniform", "Both counters are right on their test images.",
       "Both score 99.5%; partly, 95%.", "100%")
def counters(_: str) -> Finding:
    dots, varied = (make_dataset(kind, split="test") for kind in ("uniform", "non-uniform"))
    area = stats.share(count_area(dots.images) == dots.counts)
    resnet = stats.share(count_resnet(varied.images) == varied.counts)
    return _at_least(min(area, resnet), 0.995, 0.95, " for the worse of the two")


@claim("uniform", "The model learns the distribution of Uniform Dots.",
       "The validation loss is at most the published one; partly, within 10% of it.",
       f"{published.LOSS} nats per pixel")
def loss(run: str) -> Finding:
    ours = tables.loss(run)
    ratio = ours.value / published.LOSS
    return Finding(f"{ours.value:.4f}", f"{ours:.4f} on {ours.n:,}", ratio <= 1, ratio <= 1.1)


@claim("uniform", "It draws about the number of Uniform Dots asked for.", PEAKS, _theirs("uniform"))
def draws_uniform(run: str) -> Finding:
    return _peaks(samples(run))


@claim("uniform", "It is almost perfect for one and two.", "95% are exact; partly, 85%.",
       _theirs("uniform", "asked <= 2"))
def small_numbers(run: str) -> Finding:
    return _at_least(exact(samples(run).query("asked <= 2")), 0.95, 0.85)


@claim("uniform", "Its errors are one item too many or too few.",
       "90% of errors are off by one; partly, 75%.",
       f"{_off_by_one(published.counts('uniform')).value:.1%} of errors")
def near_misses(run: str) -> Finding:
    return _at_least(_off_by_one(samples(run)), 0.9, 0.75)


@claim("uniform", "Errors grow with number.", f"1 to 4 are more often exact than 5 to 8. {APART}",
       f"{_theirs('uniform', 'asked <= 4')}, against {_theirs('uniform', 'asked > 4')}")
def errors_grow(run: str) -> Finding:
    table = samples(run)
    return _above(exact(table.query("asked <= 4")), exact(table.query("asked > 4")))


@claim("uniform", "Its sense of number is approximate by nature.",
       "Holds if the trained model keeps at least half of the published error rate; partly if it "
       "keeps an error rate of 1%.", _theirs("uniform"))
def approximate(run: str) -> Finding:
    errors = stats.share(samples(run).eval("generated != asked"))
    theirs = 1 - exact(published.counts("uniform")).value
    return _at_least(errors, theirs / 2, 0.01, " are wrong")


@claim("non-uniform", "It draws the number asked for when total area is held constant.", PEAKS)
def draws_non_uniform(run: str) -> Finding:
    return _peaks(samples(run))


@claim("non-uniform", "With Non-Uniform Dots, large numbers are less certain.",
       f"For 5 to 8, Uniform Dots are more often exact. {APART}")
def non_uniform_is_harder(run: str) -> Finding:
    uniform, varied = (exact(samples(name).query("asked > 4")) for name in ("uniform", run))
    return _above(uniform, varied)


@claim("squares", "The same happens with squares.", PEAKS)
def draws_squares(run: str) -> Finding:
    return _peaks(samples(run))


@claim("mixed", "Trained on both shapes, it keeps them apart.",
       "90% of images with several items hold one shape; partly, 60%.")
def shapes_apart(run: str) -> Finding:
    several = samples(run).query("objects >= 2")
    return _at_least(stats.share(several.eval("squares == 0 or squares >= objects")), 0.9, 0.6)


@claim("odd", "Averaging two start vectors gives the unseen number between them.", PEAKS,
       _theirs("odd", "asked % 2 == 0"))
def interpolation(run: str) -> Finding:
    return _peaks(samples(run, "interpolated"))


@claim("odd", "The average of one and three always gives two.", "99% are exact; partly, 90%.",
       _theirs("odd", "asked == 2"))
def always_two(run: str) -> Finding:
    return _at_least(exact(samples(run, "interpolated").query("asked == 2")), 0.99, 0.9)


@claim("up-to-5", "A step past five reliably gives six.",
       "With α chosen on other samples, six is clearly more common than from the trained five, and "
       "reaches 43%, the low end of the published interval; partly, only the first.",
       f"{SIX.agg(lambda n: (n == 6).mean()).max():.1%} at the best of three α")
def six(run: str) -> Finding:
    stepped = _gives(tables.extrapolated(run), 6)
    gain = _above(stepped, _gives(samples(run).query("asked == 5"), 6))
    return gain._replace(holds=gain.holds and stepped.value >= 0.43, partly=gain.holds)


@claim("up-to-5", "Half a step gives five and six equally.",
       "At α = 0.5 each has a share of 35%; partly, 20%.",
       " and ".join(f"{(SIX.get_group(0.5) == n).mean():.1%}" for n in (5, 6)))
def half_a_step(run: str) -> Finding:
    table = samples(run, "alpha").query("asked == 0.5")
    return _at_least(min(_gives(table, 5), _gives(table, 6)), 0.35, 0.2, " for the rarer")


@claim("up-to-5", "Longer steps do not reliably give seven.",
       "No α from 2 to 3 gives seven in 43% of samples; partly, none in 60%.")
def no_seven(run: str) -> Finding:
    far = samples(run, "alpha").query("asked >= 2").groupby("asked")
    best = max(_gives(rows, 7) for _, rows in far)
    return Finding(f"{best.value:.1%}", f"at most {_quote(best)}",
                   best.value < 0.43, best.value < 0.6)


@claim("up-to-5", "Extrapolated dots are less well formed.",
       f"Ink per object strays further from a true dot's at α = 1 than for five. {APART}")
def distortion(run: str) -> Finding:
    true = np.count_nonzero(make_dataset("uniform", 1_000, [1]).images) / 1_000
    both = samples(run, "alpha").query("asked == 1"), samples(run).query("asked == 5")
    far, near = (stats.mean((t["ink"] / t["objects"].clip(lower=1) - true).abs()) for t in both)
    return _above(far, near, ".2f")


@claim("uniform", "The first component puts the numbers in order.",
       "PC1 has the order 1 to 8; partly, a rank correlation of 0.9.", "1 to 8")
def number_line(run: str) -> Finding:
    pc1 = components.project(load_model(run))[0][:, 0]
    rho, chance = components.order_test(pc1)
    detail = f"order {' '.join(map(str, pc1.argsort() + 1))}; p = {chance:.2g} against shuffles"
    return Finding(f"ρ = {rho:.2f}", detail, all(np.diff(pc1) > 0), rho >= 0.9)


@claim("uniform", "Before training there is no such order.",
       "At least 5% of shuffles are as well ordered; partly, 1%.", "none, by eye")
def no_order_at_first(run: str) -> Finding:
    untrained = PixelTransformer(**describe(load_model(run)))
    rho, chance = components.order_test(components.project(untrained)[0][:, 0])
    return Finding(f"ρ = {rho:.2f}", f"ρ = {rho:.2f}; p = {chance:.2g}",
                   chance >= 0.05, chance >= 0.01)


@claim("uniform", "The second component is not monotonic, and looks periodic.",
       "Holds if a repeating wave beats 95% of shuffles and a parabola; partly if PC2 is merely "
       "not monotonic.", "by eye")
def periodic(run: str) -> Finding:
    pc1, pc2 = components.project(load_model(run))[0].T
    fit = components.arch_or_wave(np.arange(1, 9), pc1, pc2)
    detail = "; ".join(f"{k} R² = {fit[k]:.2f}, p = {fit[f'{k} p']:.2g}" for k in ("wave", "arch"))
    return Finding(f"wave p = {fit['wave p']:.2g}", detail,
                   fit["wave p"] < 0.05 and fit["wave"] > fit["arch"],
                   len(set(np.sign(np.diff(pc2)))) > 1)


@claim("uniform", "One component is enough to draw the number.", PEAKS)
def one_component(run: str) -> Finding:
    return _peaks(samples(run, "one-component"))


@claim("uniform", "A second component makes it more exact.", APART, _theirs("two-components"))
def two_components(run: str) -> Finding:
    return _above(exact(samples(run, "two-components")), exact(samples(run, "one-component")))


@claim("uniform", "With two components, six and seven are often confused.",
       "They are swapped in 20% of samples, and more than any other pair; partly, either.",
       f"{swapped(published.counts('two-components'), 6).value:.1%} swapped")
def six_and_seven(run: str) -> Finding:
    pairs = {n: swapped(samples(run, "two-components"), n) for n in range(1, 8)}
    signs = pairs[6].value >= 0.2, pairs[6] == max(pairs.values())
    return Finding(f"{pairs[6].value:.1%}", _quote(pairs[6]), all(signs), any(signs))


@claim("uniform-l", "Sizes S and L behave much like M.",
       "At one budget, both are within 10 points of M's share exact; partly, 20.")
def sizes(_: str) -> Finding:
    small, medium, large = (exact(samples(n)) for n in ("uniform-s", "images-16000", "uniform-l"))
    gap = max(abs(other.value - medium.value) for other in (small, large))
    detail = f"S {small:.1%}, M {medium:.1%}, L {large:.1%}, of {medium.n:,} each"
    return Finding(f"{100 * gap:.1f} points", detail, gap <= 0.1, gap <= 0.2)


@claim("images-4000", "16,000 training images are enough.",
       "A quarter as many give a best loss within 5%; partly, 15%.", "Figure A2, no values")
def enough_images(run: str) -> Finding:
    few, all_ = (tables.log(name)["validation_loss"].min() for name in (run, "images-16000"))
    detail = f"{few:.4f} with 4,000 and {all_:.4f} with 16,000, on the same 128 images"
    return Finding(f"{few / all_ - 1:+.1%}", detail, few <= 1.05 * all_, few <= 1.15 * all_)
# fmt: on


UNTESTED = {
    "beats-other-models": ("It is more precise than VAEs and GANs.", "We train neither."),
    "learning-rate": ("0.003 is the best of four learning rates.", "We ran no such search."),
}


def judge() -> list[Verdict]:
    return CLAIMS.judge(UNTESTED)


def judge_paper_recipe() -> list[Verdict]:
    """The claims about the main model again, for the one trained by the paper's own recipe."""
    main = [each for each in CLAIMS if each.model == "uniform"]
    return [replace(each, model=plan.PAPER.name).judge() for each in main]
