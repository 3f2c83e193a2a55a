"""What each command does. Each imports only what it needs, so that the help comes at once."""

import inspect
import io
import os
import re
import runpy
import shlex
import subprocess
import sys
import warnings
from collections.abc import Iterable
from itertools import cycle, islice, product
from pathlib import Path
from typing import Any

import numlib
from numlib import checks
from numlib.files.outputs import inert, write_atomically
from numlib.lab.chapters import copy_book
from numlib.lab.shell import USERS, ticking

TABLES = "pooled summary slopes differences reliability times subjects curve left_out"
ASSIGNED = {"codes": "f=1 j=2", "columns": "subject=Code", "exclude": "phase=practice"}
LABS = 5  # simulated, for each line of `power`


def _command(*words: object) -> str:
    return (subprocess.list2cmdline if os.name == "nt" else shlex.join)(list(map(str, words)))


def _new(path: Path | None, suffix: str = "") -> None:
    """Refuse before the work begins. Without a `suffix` it is a folder, which may be empty."""
    if path and suffix and path.suffix.lower() != suffix:
        raise ValueError(f"{path} must end in {suffix}.")
    if path and path.exists() and (suffix or not path.is_dir() or any(path.glob("[!.]*"))):
        raise FileExistsError(f"{path} is there already. Give another name, or move it.")


def _split(words: Iterable[str], before: str = "") -> list[str]:
    return [part.strip() for word in words for part in re.split(f",(?={before})", word)]


def _assigned(words: Iterable[str], example: str) -> dict[str, Any]:
    """Words such as a=1,b=2. A name that comes again gets a list, and one with no value None."""
    found: dict[str, list[str]] = {}
    for word in _split(words, "[^,]+="):
        name, sign, value = word.partition("=")
        if not sign:
            raise ValueError(f"Cannot read {word!r}. Write each as in {example}.")
        found.setdefault(name, []).append(value)
    return {name: each if each[1:] else each[0] or None for name, each in found.items()}


def _pairs(words: Iterable[str]) -> list[tuple[int, ...]]:
    for word in (words := _split(words)):
        if not re.fullmatch(r"\d+:\d+", word):
            raise ValueError(f"Cannot read {word!r}. Write each as in --pairs 4:8 14:16.")
    return [tuple(map(int, word.split(":"))) for word in words]


def _csv(table: Any) -> str:
    unnamed = table.index.names[-1] is None and table.index.dtype.kind == "i"
    names = [name or "measure" for name in table.index.names]
    table = table if unnamed else table.reset_index(names=names, allow_duplicates=True)
    return table.astype(object).map(inert).rename(columns=inert).to_csv(index=False)


def _save(folder: Path, result: Any, tables: dict[str, Any], **texts: str) -> None:
    files = {f"{name}.csv": _csv(table).encode("utf-8-sig") for name, table in tables.items()}
    files |= {f"{name}.txt": f"{text}\n".encode() for name, text in texts.items()}
    figure = result.plot()
    for kind in ("png", "pdf"):
        figure.savefig(content := io.BytesIO(), format=kind, dpi=300, bbox_inches="tight")
        files[f"figure.{kind}"] = content.getvalue()
    _new(folder)
    for name, made in files.items():
        write_atomically(folder / name, made)
    print(f"\nWrote {', '.join(files)} in {folder}.")


def study(folder: Path, **options: Any) -> None:
    """Write a dot-comparison study: its pictures, its trials and a page that runs it."""
    if words := options.get("pairs"):
        options["pairs"] = _pairs(words)
    if file := options.get("instructions"):
        text = file.read_text("utf-8-sig", "replace").strip()
        if not text or re.search(r"[\0\ufffd]|^\{\\rtf", text):
            raise ValueError(f"{file} must hold plain text, saved as UTF-8.")
        options["instructions"] = text
    table = numlib.save_comparison(folder, **options)
    print(f"Wrote {len(table)} trials. To run them, open {folder / 'index.html'} in a browser.")
    print(f"For a room with no network, first run: {_command('numlib', 'offline', folder)}")


def power(
    trials: Iterable[int] = (80, 160), subjects: Iterable[int] = (10, 30), **options: Any
) -> None:
    """Simulate a study, to see how many trials and subjects it needs."""
    import pandas as pd

    from numlib.tasks.study import PAIRS

    pairs = _pairs(options.pop("pairs")) if "pairs" in options else PAIRS
    both_ways = [*pairs, *(pair[::-1] for pair in pairs)]
    print("How wide is the 95% interval of w?\ntrials  subjects  for the group  for one subject")
    for size, count in product(trials, subjects):
        rows = islice(cycle(both_ways), checks.whole("trials", size, 20, 5_000))
        table, widths = pd.DataFrame(rows, columns=["n1", "n2"]), []
        with ticking("Simulating"), warnings.catch_warnings(action="ignore"):  # of made-up people
            for seed in range(LABS):
                people = numlib.simulate_comparison(table, count, seed=seed, **options)
                scores = numlib.score_comparison(people, missing=[])
                own = scores.subjects.eval("weber_high - weber_low").fillna(float("inf")).median()
                widths.append((scores.pooled.eval("high - low")["weber"], own))
        group, one = pd.DataFrame(widths).fillna(float("inf")).median()
        note = "  inf: too like guessing. Is --weber a fraction, such as 0.35?"
        print(f"{size:6}{count:10}{group:15.3f}{one:17.3f}{note * (group + one > 1e9)}", flush=True)


def offline(folder: Path, **options: str) -> None:
    """Download jsPsych into a study's folder, which then needs no network."""
    from numlib.tasks.page import add_jspsych

    print(f"Wrote {add_jspsych(folder, **options)}. The study now needs no network.")


def score(kind: str, files: list[Path], out: Path | None = None, **options: Any) -> None:
    """Score participants' trials, and say what was fitted."""
    _new(out)
    scorer = getattr(numlib, f"score_{kind.replace('-', '_')}")
    for name in options.keys() - inspect.signature(scorer).parameters.keys():
        raise ValueError(f"--{name} does not apply to {kind}.")
    for name, example in ASSIGNED.items():
        if name in options and (name != "exclude" or "=" in "".join(options[name])):
            options[name] = _assigned(options[name], f"--{name} {example}")
    for name in ("by", "exclude", "missing"):
        if isinstance(options.get(name), list):
            options[name] = _split(options[name])
    with ticking("Scoring"):
        scores = scorer(files if files[1:] else files[0], **options)
    print(scores)
    if out:
        tables = {name: getattr(scores, name, ()) for name in TABLES.split()}
        _save(out, scores, {k: v for k, v in tables.items() if len(v)}, methods=scores.methods)


def measure(folder: Path, out: Path | None = None, **options: Any) -> None:
    """Count and measure the items in each picture of a folder, and print a CSV."""
    _new(out, ".csv")
    _new(options.get("sheet"), ".png")
    with ticking("Measuring"):
        table = numlib.measure_pictures(folder, **options)
    if out:
        write_atomically(out, _csv(table).encode("utf-8-sig"))
        print(f"Wrote {out}, for {len(table):,} picture(s).")
    else:
        print(*_csv(table).splitlines(), sep="\n")


def draw(number: int, out: Path, model: str = "uniform", seed: int = 0) -> None:
    """Ask a network to draw a number of dots. Like a child, it may miss."""
    from PIL import Image

    _new(out, ".png")
    with ticking("Drawing"):
        drawer = numlib.load_model(model)
        if number not in drawer.numerosities:
            known = ", ".join(map(str, drawer.numerosities))
            raise ValueError(f"{model} knows {known}, but not {number}. Try another --model.")
        image = numlib.generate(drawer, number, 1, seed)
    picture = Image.fromarray(17 * image[0]).resize((512, 512), Image.Resampling.NEAREST)
    picture.save(content := io.BytesIO(), "PNG")
    write_atomically(out, content.getvalue())
    print(f"Wrote {out}. Asked for {number}, {model} drew {numlib.count_blobs(image)[0]}.")


def _observer(spec: str) -> Any:
    from numlib.models.checkpoints import shipped_names
    from numlib.tasks.catalogue import NAMES, load_observer

    file, _, name = spec.rpartition(":")
    if spec in NAMES:
        return load_observer(spec)
    if spec in shipped_names() or (
        Path(spec).is_file() and not spec.endswith((".py", ".pt", ".pth"))
    ):
        return numlib.load_model(spec)
    if not file.endswith(".py"):
        raise ValueError(
            f"Cannot find the observer {spec!r}. Give FILE.py:NAME, a numlib model, or one of "
            f"{', '.join([*NAMES, *shipped_names()])}."
        )
    path = Path(file).expanduser().resolve(strict=True)
    sys.path.insert(0, str(path.parent))  # as for a script, which may import its neighbours
    sys.argv = [file]  # and may read its own arguments
    names = runpy.run_path(str(path), run_name=USERS)
    if name not in names:
        raise ValueError(f"{file} defines no {name!r}.")
    return names[name]


def scorecard(observer: str, out: Path | None = None, **options: Any) -> None:
    """Test how far a model sees number as people do."""
    _new(out)
    options.setdefault("name", Path(observer).name)
    card = numlib.scorecard(_observer(observer), **options)
    print(card)
    if out:
        _save(out, card, {"scorecard": card.table.join(card.notes), "redrawn": card.redrawn})


def init(folder: Path, chapters: Iterable[str] = (), **options: Any) -> None:
    """Write the book's chapters and numbook to a folder, never overwriting a file."""
    try:
        written, kept = copy_book(folder, only=_split(chapters), **options)
    except OSError as error:
        raise OSError(f"cannot write the book to {folder}: {error}") from None
    for path in kept:
        print(f"Kept your {path}, which differs from the book's.")
    build = _command(sys.executable, "-m", "numlib", "jupyter-book", "build", folder.absolute())
    print(f"Wrote {len(written)} files. Build them with: {build}")


def jupyter_book(words: list[str]) -> None:
    """Run the Jupyter Book that was installed with numlib."""
    # Jupyter Book 2 may come first on the PATH. It builds nothing from our book, and exits 0.
    from jupyter_book.cli.main import main

    main(words, "numlib jupyter-book")
