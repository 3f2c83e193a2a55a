"""Remake a file that ships with numlib or the book.

Results go to the folder that --to names, and replace nothing there but the same command's earlier
output. To ship them, copy them to where the command's own --help says.
"""

import argparse
import json
from importlib import import_module
from pathlib import Path

from numlib.files.outputs import Outputs


def _path(text: str) -> Path:
    return Path(text).expanduser()


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("python -m numbook", description=__doc__)
    commands = parser.add_subparsers(dest="what", metavar="WHAT", required=True)

    def command(what: str, module: str, made: str, home: str) -> argparse.ArgumentParser:
        """Its arguments go to the function `what` of `numbook.remake.<module>`."""
        own = commands.add_parser(what, help=made, description=f"Remake {made}, as in {home}.")
        own.add_argument("--to", type=_path, required=True, metavar="FOLDER", help="for results")
        own.set_defaults(module=module)
        return own

    data, weights = "numbook/data/", "numlib/pretrained/"
    add = command("models", "runs", "the models, their logs and their tables", weights).add_argument
    add(
        "names",
        nargs="*",
        metavar="NAME",
        help=f"a run of {data}plan.toml or `pilots`, by default all of them; or `counter` alone",
    )
    add("--work", type=_path, help="keeps training state, to resume; by default FOLDER/.training")
    add("--jobs", type=int, default=1, help="runs at a time, sharing the cores")

    add = command("mechanism", "mechanism", "the measures of how it counts", data).add_argument
    add("--work", type=_path, required=True, help="where `models` trained the fresh-up-to-5 seeds")

    home, some = f"{weights}observers/", "such as `belief`; by default all, which needs downloads"
    add = command("observers", "networks", "the observers' weights", home).add_argument
    add("names", nargs="*", metavar="NAME", help=some)
    add = command("scorecards", "networks", "the observers' scorecards", home).add_argument
    add("names", nargs="*", metavar="NAME", help=f"the runs to score afresh, {some}")
    command("readings", "readings", "how well the generators read number by Bayes' rule", home)
    fits = command("fits", "fits", "people's ranges, and the bounded network's fits", home)

    made = "the tests and lesions of number neurons in ResNet-50, which is downloaded"
    add = command("neurons", "tuning", made, f"{weights}observers/").add_argument
    add("names", nargs="*", metavar="NAME", help="such as `resnet` or `untrained`; by default all")

    made = "the summaries of how adults compare and estimate"
    adults = command("adults", "summaries", made, f"{data}adults/")
    add = adults.add_argument
    add("comparison", type=_path, help="a CSV, as for score_comparison")
    add("estimation", type=_path, help="a CSV of subject, shown and estimate")
    for add in (adults.add_argument, fits.add_argument):
        add("naming", type=_path, help="a CSV of subject, shown and estimate, from 1 dot up")
        add("children", type=_path, help="the same for children, with the year of testing")

    add = command("children", "summaries", "the summary of children's Give-N", data).add_argument
    add("trials", type=_path, help="a CSV or .xlsx of subject, asked and given")
    add("--encoding", default="utf-8-sig", help="a CSV's, such as cp1252")
    add("--scoring", type=json.loads, default={}, help='for score_give_n, as {"missing": [99]}')

    made = "the curves and scores of speakers' quantifiers"
    add = command("speakers", "speaker_fits", made, data).add_argument
    add("choices", type=_path, help="Q-probabilities.txt, or a tidy CSV")
    add("--runs", type=int, default=5, help="how many seeds to score")

    made = "the measures of scenes that are encoded as one picture"
    add = command("patchworks", "patchwork_cues", made, data).add_argument
    add("folder", type=_path, metavar="photos", help="holds one folder of photographs per concept")
    add("--concepts", type=int, default=36, help="how many to draw")
    add("--seed", type=int, default=0, help="draws the concepts and the scenes")
    add("--cache", type=_path, help="keeps features, to resume; by default FOLDER/.cache")

    command("margins", "margins", "the numbers behind the verdicts on quantifiers", data)
    return parser


def main(arguments: list[str] | None = None) -> None:
    parser = _parser()
    options = vars(parser.parse_args(arguments))
    what, module = options.pop("what"), options.pop("module")
    to = Outputs(options.pop("to"), f"{parser.prog} {what}")
    try:
        # Only now, since most need torch, and --help should not wait for it.
        getattr(import_module(f"numbook.remake.{module}"), what)(to, **options)
    except (ImportError, OSError, ValueError) as error:
        extra = isinstance(error, ImportError) and error.name == "transformers"
        hint = '. In numlib\'s folder: pip install ".[photos]"' if extra else ""
        parser.exit(1, f"{to.owner}: {error}{hint}\n")


if __name__ == "__main__":
    main()
