"""The book's own questions about the Transformer, put as claims. Counts are of objects."""

from scipy.stats import spearmanr

from numlib.models.checkpoints import load_model
from numlib.pretrained import tables
from numlib.tasks import children, give_n
from numlib.tasks.experiments import exact
from numlib.tasks.interventions import effects, intervene
from numlib.verdicts.claims import Claims, Finding
from numlib.verdicts.verdict import Verdict

SAMPLES = 12  # for each of the nine tops
OBJECTS = (
    "A dot in the top counts for more than a dot's worth of ink, with the intervals apart; partly, "
    "it counts for half as much."
)


def judge(seed: int = 0) -> list[Verdict]:
    claims = Claims()

    def goes_by_objects(run: str) -> Finding:
        effect = effects(intervene(load_model(run), samples=SAMPLES, seed=seed).table)
        dots, ink = effect["dots"], effect["ink"]
        return Finding(
            f"{dots.value:+.2f} against {ink.value:+.2f}",
            f"a dot {dots:+.2f}, its ink {ink:+.2f}, on {dots.n} samples",
            holds=dots.high < ink.low,
            partly=dots.value < ink.value / 2,
        )

    @claims.add("uniform", "Trained on Uniform Dots, it tracks objects and not ink.", OBJECTS)
    def uniform_counts_objects(run: str) -> Finding:
        return goes_by_objects(run)

    @claims.add("non-uniform", "Trained on Non-Uniform Dots, it does.", OBJECTS)
    def non_uniform_counts_objects(run: str) -> Finding:
        return goes_by_objects(run)

    @claims.add(
        "uniform",
        "Its errors follow Weber's law, as people's estimates do.",
        "The slope of log SD on log mean is 0.75 to 1.25; partly, clearly above 0.",
    )
    def weber(run: str) -> Finding:
        trials = give_n.as_subjects(tables.samples(run), repeats=1)
        slope = give_n.variability(give_n.summarise(trials, ["asked"]))
        detail = f"{slope:.2f} over {slope.n} requests"
        return Finding(f"{slope.value:.2f}", detail, abs(slope.value - 1) <= 0.25, slope.low > 0)

    @claims.add(
        "uniform",
        "It passes through knower levels as a child does.",
        "Its level rises with training (p < 0.05), and past its level it misses by at least half "
        "as much as children; partly, only the first.",
    )
    def like_a_child(run: str) -> Finding:
        trials = give_n.snapshot_subjects(run)
        scores = give_n.score_give_n(trials)
        levels = trials["subject"].map(scores.subjects["level"]).groupby(trials["images"]).mean()
        trend = spearmanr(levels.index, levels, alternative="greater")
        ours, theirs = (give_n.miss_beyond(s) for s in (scores.summary, children.summary()))
        detail = (
            f"ρ = {trend.statistic:.2f} over {len(levels)} snapshots; it misses by {ours:.1f} "
            f"dots, and children by {theirs:.1f}"
        )
        rises = trend.pvalue < 0.05
        return Finding(f"misses by {ours:.1f}", detail, rises and ours >= theirs / 2, rises)

    def exact_in(run: str, experiment: str, holds: float, partly: float) -> Finding:
        share = exact(tables.samples(run, experiment), "objects")
        detail = f"{share:.1%} of {share.n:,}"
        return Finding(f"{share.value:.1%}", detail, share.value >= holds, share.value >= partly)

    @claims.add(
        "counting",
        "With a tally, it counts exactly.",
        "Exact in 99% of samples on 1 to 8; partly, 95%.",
    )
    def made_exact(run: str) -> Finding:
        return exact_in(run, "trained", 0.99, 0.95)

    @claims.add(
        "counting-up-to-5",
        "With a tally, it counts past the numbers that it was trained on.",
        "Trained on 1 to 5, it is exact in 80% of samples on 6 to 10; partly, 50%.",
    )
    def counts_beyond(run: str) -> Finding:
        return exact_in(run, "beyond", 0.8, 0.5)

    return claims.judge({})
