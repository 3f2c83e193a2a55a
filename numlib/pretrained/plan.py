"""The one table of training runs. A run has been trained if its log ships."""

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
    dropout: float = 0.0
    last_norm: bool = False
    ship: bool = True  # otherwise only its log and its table ship

    def data(self, split: str) -> Dataset:
        if split == "train":
            return make_dataset(self.kind, self.images, self.numerosities, self.seed)
        return make_dataset(self.kind, None, self.numerosities, split=split)  # one for all seeds


def seeds(run: Run, further: tuple[int, ...] = (1, 2)) -> list[Run]:
    return [run, *(replace(run, name=f"{run.name}-{seed}", seed=seed) for seed in further)]


FIVE = (1, 2, 3, 4, 5)
SHORT = 16_000  # the budget of the side experiments: one pass over the full set

UNIFORM = seeds(Run("uniform", 40_000), (1, 2, 3, 4))
# The budget is only a cap on its stopping rule. The authors' model is from epoch 29.
PAPER = Run("uniform-paper", 35 * 16_000, recipe=RECIPES["paper"], init="random", monitored=3_200)
# The same, with what the authors' code adds to the paper's text, and as long as they trained.
AUTHORS = replace(
    PAPER, name="uniform-authors", budget=34 * 16_000, init="copied", dropout=0.1, last_norm=True
)
ODD = seeds(Run("odd", 24_000, numerosities=(1, 3, 5, 7)), (1, 2, 3, 4))
# These choose the budget of up-to-5, so their seed is not one that is reported.
BUDGETS = [
    Run(f"budget-{budget}", budget, numerosities=FIVE, seed=3, ship=False)
    for budget in (2_000, 4_000, 8_000, 16_000)
]
UP_TO_5 = seeds(Run("up-to-5", 18_000, numerosities=FIVE), (1, 2, 4, 5))
SET_SIZES = [
    Run(f"images-{images}", SHORT, images=images, recipe=Recipe(patience=3, gain=0), ship=False)
    for images in (64, 256, 1_000, 4_000)
] + seeds(Run("images-16000", SHORT, ship=False))
OTHERS = [
    *seeds(Run("non-uniform", 40_000, "non-uniform")),
    Run("squares", SHORT, "squares"),
    Run("mixed", SHORT, "mixed"),
    *seeds(Run("uniform-s", SHORT, size="S")),
    *seeds(Run("uniform-l", SHORT, size="L")),
]

ONSET = Recipe(onset=3)
# One change at a time, at one budget. The first is the paper's model and loss.
CHANGES = {
    "no change": seeds(Run("unchanged", 8_000, ship=False)),
    "onsets": seeds(Run("onsets", 8_000, recipe=ONSET, ship=False)),
    "tally": seeds(Run("tally", 8_000, tally=True, ship=False)),
}
COMPARED = [run for runs in CHANGES.values() for run in runs]
COUNTING = [
    Run("counting", 80_000, recipe=ONSET, tally=True),
    Run("counting-up-to-5", 24_000, numerosities=FIVE, recipe=ONSET, tally=True),
]

GROUPS = [UNIFORM, ODD, BUDGETS, UP_TO_5, SET_SIZES, OTHERS, COMPARED, COUNTING, [PAPER, AUTHORS]]
RUNS = {run.name: run for group in GROUPS for run in group}
