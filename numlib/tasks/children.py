"""How children do at Give-N, by knower level. As a script, it makes that summary from the trials.

The trials are those of five studies, from Numberbank (langcog/give-n-browser at 02617f4): Sarnecka
et al. 2007; Almoammer et al. 2013; Piantadosi, Jara-Ettinger & Gibson 2014; Wagner, Chu & Barner
2019; Krajcsi 2019. They are not part of numlib.
"""

import argparse
from pathlib import Path

import pandas as pd

from numlib.tasks.give_n import score_give_n

SUMMARY = Path(__file__).with_suffix(".csv")


def summary() -> pd.DataFrame:
    """The children's `Scores.summary`."""
    return pd.read_csv(SUMMARY)


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser("python -m numlib.tasks.children", description=__doc__)
    parser.add_argument("trials", type=Path, help="a CSV or .xlsx of subject, asked and given")
    parser.add_argument("--encoding", default="utf-8-sig", help="a CSV's, such as cp1252")
    options = parser.parse_args(arguments)
    try:
        table = score_give_n(options.trials, encoding=options.encoding).summary
    except (OSError, ValueError) as error:
        parser.exit(1, f"{error}\n")
    print(table.round(4).to_csv(index=False, lineterminator="\n"), end="")


if __name__ == "__main__":
    main()
