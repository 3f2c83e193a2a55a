"""Remake the shipped models, logs and tables. Run it again to resume."""

import argparse
import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import torch

from numlib.pretrained.plan import RUNS
from numlib.pretrained.remake import COUNTER, PILOTS, remake


def main() -> None:
    known = [COUNTER, *RUNS, PILOTS]
    parser = argparse.ArgumentParser(prog="python -m numlib.pretrained", description=__doc__)
    parser.add_argument("names", nargs="*", help=f"by default all of: {', '.join(known)}")
    parser.add_argument("--work", type=Path, default=Path(".training"), help="for training state")
    parser.add_argument("--jobs", type=int, default=1, help="runs at a time, sharing the cores")
    options = parser.parse_args()
    if unknown := [name for name in options.names if name not in known]:
        parser.error(f"unknown model {', '.join(unknown)}; choose from {', '.join(known)}")
    if options.jobs < 1:
        parser.error("--jobs must be at least 1")

    names, job = list(dict.fromkeys(options.names or known)), partial(remake, work=options.work)
    if COUNTER in names:  # first, because other runs' tables use it
        names.remove(COUNTER)
        job(COUNTER)
    if options.jobs == 1:
        for name in names:
            job(name)
        return
    threads = max(1, torch.get_num_threads() // options.jobs)
    spawn = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(options.jobs, spawn, torch.set_num_threads, (threads,)) as pool:
        list(pool.map(job, names))


if __name__ == "__main__":
    main()
