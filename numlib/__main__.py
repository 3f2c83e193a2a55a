"""The `numlib` command: its words and its help. `lab/commands.py` does the work."""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path

from numlib.lab import commands, shell
from numlib.version import __version__

ENDS = "Exits with 0 if all went well, 1 if it refused or failed, 2 if misspelt, 130 on Ctrl-C."
TASKS = ["comparison", "estimation", "give-n"]


def _path(text: str) -> Path:
    return Path(text).expanduser()


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "numlib", description="How people and neural networks see number.", epilog=ENDS
    )
    parser.add_argument("--version", action="version", version=__version__)
    listed = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(work: Callable[..., None], example: str) -> Callable[..., object]:
        # An option that is not given keeps the library's default.
        own = listed.add_parser(
            name := work.__name__.replace("_", "-"),
            help=work.__doc__,
            description=work.__doc__,
            epilog=f"Example: numlib {name} {example}",
            argument_default=argparse.SUPPRESS,
        )
        own.set_defaults(work=work, parser=own)
        return own.add_argument

    add = command(commands.study, "my-study --trials 160")
    add("folder", type=_path, help="a new or empty folder")
    add("--trials", type=int, help="best a multiple of 8 for each pair (200)")
    add("--pairs", nargs="+", metavar="N:N", help="as in 4:8 14:16 (ten, of ratios 1.1 to 4)")
    add("--flash", type=int, metavar="MS", help="how long the dots are shown (500)")
    add("--instructions", type=_path, metavar="FILE", help="a plain text file, in UTF-8")
    add("--colour", help="of the dots: a name, or a code such as '#1f77b4' (white)")
    add("--background", help="likewise (black)")
    add("--dots", type=float, help="from 1 to 2, how many times to widen the dots (1)")
    add("--pixels", type=int, help="the side of a picture (512)")
    add("--seed", type=int, help="another gives other pictures (0)")

    add = command(commands.power, "--trials 80 160 --subjects 10 30 --weber 0.2")
    add("--trials", nargs="+", type=int, metavar="N", help="for each subject (80 160)")
    add("--subjects", nargs="+", type=int, metavar="N", help="in a group (10 30)")
    add("--weber", type=float, help="the Weber fraction that you expect (0.35)")
    add("--lapse", type=float, help="the share of trials that you expect to be guesses (0.1)")
    add("--pairs", nargs="+", metavar="N:N", help="as for `study`")

    add = command(commands.offline, "my-study")
    add("folder", type=_path, help="written by `numlib study`")
    add("--source", metavar="URL", help="a mirror of https://unpkg.com")

    add = command(commands.score, "comparison data/ --by age --out scores/")
    several = partial(add, nargs="+", action="extend")
    add("kind", choices=TASKS, help="the task")
    add("files", nargs="+", type=_path, help="CSV or .xlsx files of one trial a row, or a folder")
    add("--out", type=_path, metavar="FOLDER", help="a new one, for the tables, figure and methods")
    several("--by", metavar="COLUMN", help="score these groups or conditions apart, and compare")
    several("--codes", metavar="KEY=N", help="what the answers stand for, as in f=1 j=2")
    several(
        "--exclude", nargs="*", metavar="COLUMN", help="leave out what it flags; or COLUMN=VALUE"
    )
    several(
        "--missing", nargs="*", metavar="CODE", help="codes for no value; alone, there are none"
    )
    several("--columns", metavar="ROLE=NAME", help="as in subject=Code; study= ignores that role")
    several("--task", metavar="NAME", help="which to score, if a column lists several tasks")
    add(
        "--lapse", type=float, help="for comparison: fix the share of guesses, which is else fitted"
    )
    add("--rule", choices=["fixed", "titrated"], help="for give-n: how the requests were chosen")
    add("--decimal", metavar="MARK", help=". or , where 1.707 could be read in two ways")
    add("--encoding", help="of the CSVs, such as cp1252 (UTF-8)")

    add = command(commands.measure, "pictures/ --sheet seen.png --out measures.csv")
    add("folder", type=_path, help="pictures of solid items on a plain background")
    add("--out", type=_path, metavar="CSV", help="write the table there, and do not print it")
    add("--sheet", type=_path, metavar="PNG", help="show what was taken for an item")
    add("--colour", help="measure only the items of this colour")
    add("--no-clean", dest="clean", action="store_false", help="keep frames, lines and crosses")

    add = command(commands.draw, "5 --out five.png")
    add("number", type=int, help="of dots to ask for")
    add("--out", type=_path, metavar="PNG", required=True, help="a new file")
    add("--model", help="a shipped model's name, or a file (uniform)")
    add("--seed", type=int, help="another gives another drawing (0)")

    add = command(commands.scorecard, "mine.py:observer --out card/")
    add("observer", help="FILE.py:NAME, a shipped observer, or a numlib model's name or file")
    add("--name", help="what the table and the figure call it")
    add("--naming", action=argparse.BooleanOptionalAction, help="whether its answers are counts")
    add("--side", type=int, help="of the images that a function is shown: 32, 64 or 128 (128)")
    add("--seed", type=int, help="of the arrays (0)")
    add("--out", type=_path, metavar="FOLDER", help="a new one, for the table and the figure")

    add = command(commands.init, "practical --chapters primer,comparison")
    add("folder", type=_path)
    add("--chapters", nargs="+", action="extend", metavar="NAME", help="only these, in this order")
    add("--no-solutions", dest="solutions", action="store_false", help="leave exercises unsolved")
    add("--repository", help="numlib's address on GitHub, for Colab buttons")

    add = command(commands.jupyter_book, "build my-book")
    add("words", nargs=argparse.REMAINDER, help="Jupyter Book's own")
    return parser


def main(arguments: list[str] | None = None) -> None:
    options = vars(_parser().parse_args(arguments))
    work, parser = options.pop("work"), options.pop("parser")
    if work is commands.jupyter_book:  # which speaks for itself
        return work(**options)
    with shell.plainly(parser):
        work(**options)


if __name__ == "__main__":
    main()
