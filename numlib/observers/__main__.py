"""Remake the tables of the shipped observers. Some are downloaded from Hugging Face."""

import argparse

from numlib.observers.remake import NAMES, remake


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m numlib.observers", description=__doc__)
    parser.add_argument("names", nargs="*", help=f"by default all of: {', '.join(NAMES)}")
    names = parser.parse_args().names or NAMES
    if unknown := [name for name in names if name not in NAMES]:
        parser.error(f"unknown observer {', '.join(unknown)}; choose from {', '.join(NAMES)}")
    for name in names:
        try:
            remake(name)
        except ImportError as error:
            parser.exit(1, f'{error}\nIn numlib\'s folder: pip install ".[photos]"\n')
        print(f"Wrote {name}", flush=True)


if __name__ == "__main__":
    main()
