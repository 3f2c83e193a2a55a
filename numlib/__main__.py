"""The `numlib` command."""

import argparse
from pathlib import Path

from numlib.lab.chapters import copy_book
from numlib.version import __version__


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="numlib", description="How neural networks learn number.")
    parser.add_argument("--version", action="version", version=__version__)
    init = parser.add_subparsers(required=True).add_parser(
        "init", help="write the book's chapters to a folder, never overwriting a file"
    )
    init.add_argument("folder", type=Path)
    init.add_argument("--no-solutions", action="store_true", help="leave the exercises unsolved")
    init.add_argument("--repository", help="numlib's address on GitHub, for Colab buttons")
    options = parser.parse_args(arguments)
    folder = options.folder.expanduser()
    try:
        written, kept = copy_book(folder, not options.no_solutions, options.repository)
    except ValueError as error:
        parser.error(str(error))
    except OSError as error:
        parser.exit(1, f"numlib: cannot write the book to {folder}: {error}\n")
    for path in kept:
        print(f"Kept your {path}, which differs from the book's.")
    print(f'Wrote {len(written)} files. Build them with: jupyter-book build "{folder}"')


if __name__ == "__main__":
    main()
