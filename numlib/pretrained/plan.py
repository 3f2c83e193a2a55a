"""The one table of training runs behind everything that ships."""

from dataclasses import dataclass, field, replace

from numlib.models.recipes import RECIPES, Recipe
from numlib.stimuli.datasets import Dataset, make_dataset


@dataclass(frozen=True)
class Run:
    name: str
    budget: int
    kind: str = "uniform"
    numerosities: tuple[int, ...] = (1, 2, 3, 4, 5, 6, 7, 8)
    size: str = "M"
    seed: int = 0  # of the data, the initial weights and the order of images
    images: int = 16_000
    recipe: Recipe = field(default_factory=Recipe)
    init: str = "waves"
    monitored: int = 128  # validation images scored at each log
    tally: bool = False  # a TallyTransformer, and not the paper's model
    ship: bool = True  # otherwise only its log and its table ship

    def data(self, split: str) -> Dataset:
        if split == "train":
            return make_dataset(self.kind, self.images, self.numerosities, self.seed)
        return make_dataset(self.kind, None, self.numerosities, split=split)  # one for all seeds


def three_seeds(run: Run) -> list[Run]:
    return [run, *(replace(run, name=f"{run.name}-{seed}", seed=seed) for seed in (1, 2))]


FIVE = (1, 2, 3, 4, 5)
SHORT = 16_000  # the budget of the side experiments: one pass over the full set

UNIFORM = three_seeds(Run("uniform", 40_000))
# The budget is only a cap on its stopping rule. The authors' model is from epoch 29.
PAPER = Run("uniform-paper", 35 * 16_000, recipe=RECIPES["paper"], init="random", monitored=3_200)
ODD = three_seeds(Run("odd", 24_000, numerosities=(1, 3, 5, 7)))
# These choose the budget of up-to-5, so their seed is not one that is reported.
BUDGETS = [
    Run(f"budget-{budget}", budget, numerosities=FIVE, seed=3, ship=False)
    for budget in (2_000, 4_000, 8_000, 16_000)
]
UP_TO_5 = three_seeds(Run("up-to-5", 18_000, numerosities=FIVE))
SET_SIZES = [
    Run(f"images-{images}", SHORT, images=images, recipe=Recipe(patience=3, gain=0), ship=False)
    for images in (64, 256, 1_000, 4_000)
] + [Run("images-16000", SHORT, ship=False)]
OTHERS = [
    Run("non-uniform", 40_000, "non-uniform"),
    Run("squares", SHORT, "squares"),
    Run("mixed", SHORT, "mixed"),
    Run("uniform-s", SHORT, size="S"),
    Run("uniform-l", SHORT, size="L"),
]

ONSET = Recipe(onset=3)
# One change at a time, at one budget. The first is the paper's model and loss.
CHANGES = {
    "no change": three_seeds(Run("unchanged", 8_000, ship=False)),
    "onsets": three_seeds(Run("onsets", 8_000, recipe=ONSET, ship=False)),
    "tally": three_seeds(Run("tally", 8_000, tally=True, ship=False)),
}
COMPARED = [run for runs in CHANGES.values() for run in runs]
COUNTING = [
    Run("counting", 80_000, recipe=ONSET, tally=True),
    Run("counting-up-to-5", 24_000, numerosities=FIVE, recipe=ONSET, tally=True),
]

GROUPS = [UNIFORM, ODD, BUDGETS, UP_TO_5, SET_SIZES, OTHERS, COMPARED, COUNTING, [PAPER]]
RUNS = {run.name: run for group in GROUPS for run in group}
