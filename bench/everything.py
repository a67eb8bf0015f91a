"""Runs every suite at its full size, and the writes, and draws one chart of them all.

This takes hours. Options that are not listed here go to each run of `python -m bench`.
"""

import argparse
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from .chart import sum_up
from .data import DATA, ROOT
from .suites import OPERATORS


def runs(scales: list[str], rows: str) -> Iterator[tuple[str, list[str]]]:
    """Each one's name, and its arguments for `python -m bench`."""
    stored = ["--source", "tables", "parquet"]
    for suite in ("tpch", "tpcds"):
        for scale in scales:
            yield f"{suite}-{scale}", ["--suites", suite, "--scale", scale, *stored]
    yield "clickbench", ["--suites", "clickbench", "--rows", rows, *stored]
    yield "operators", ["--suites", *(suite.name for suite in OPERATORS), "--rows", rows]
    yield "windows", ["--suites", "windows", "--scale", scales[0], *stored]


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="python -m bench.everything", description=__doc__, allow_abbrev=False
    )
    parser.add_argument("--scales", nargs="+", default=["1", "10"], help="default: 1 10")
    parser.add_argument("--rows", default=str(10**7), help="default: 10^7")
    parser.add_argument("--data", type=Path, default=DATA, metavar="DIR")
    parser.add_argument("--output", type=Path, default=ROOT / "build" / "bench", metavar="DIR")
    args, others = parser.parse_known_args()
    commands = {name: ["bench", *own, *others] for name, own in runs(args.scales, args.rows)}
    commands["writes"] = ["bench.writes", "--rows", args.rows]

    failed, results = [], []
    for name, command in commands.items():
        saved = args.output / name / "results.json"
        saved.unlink(missing_ok=True)
        places = ["--data", str(args.data), "--output", str(saved.parent)]
        if subprocess.run([sys.executable, "-m", *command, *places]).returncode:
            failed.append(name)
        if saved.exists():
            results.append(saved)
    if results:
        summary = sum_up(results, args.output / "chart.svg")
        (args.output / "summary.md").write_text(summary)
        print(f"\n{summary}\nSaved as summary.md and chart.svg in {args.output}")
    if failed:
        print(f"These runs failed: {', '.join(failed)}", file=sys.stderr)
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
