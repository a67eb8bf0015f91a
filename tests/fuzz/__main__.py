"""Fuzzes for a while. To repeat one seed: make fuzz ARGS='--seed 7 --seconds 0'."""

import argparse
import random
import sys
import tempfile
import time
from itertools import count
from pathlib import Path

from .oracle import GENERATORS, Report, fuzz


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=random.randrange(10**9), help="the first one")
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--only", choices=GENERATORS)
    options = parser.parse_args()
    deadline = time.monotonic() + options.seconds
    print(f"starting at seed {options.seed}", flush=True)
    report = Report()
    with tempfile.TemporaryDirectory() as folder:
        for seed in count(options.seed):
            shown = len(report.problems)
            for generator in [options.only] if options.only else GENERATORS:
                fuzz(generator, seed, Path(folder), report)
            for problem in report.problems[shown:]:
                print(problem, end="\n\n", flush=True)
            if time.monotonic() >= deadline:
                break
    print(f"up to seed {seed}: {len(report.problems)} problems in {dict(report.counts)}")
    return bool(report.problems)


sys.exit(main())
