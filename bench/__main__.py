"""Times swathe beside other engines on TPC-H data, one engine at a time, and checks all answers."""

import argparse
import json
import os
import platform
import re
import shlex
import sys
from dataclasses import asdict, replace
from itertools import product
from pathlib import Path

import psutil

from . import report, tpch
from .answers import expected_answer
from .engines import ENGINES, Setup
from .measure import Measurement, Workload, measure

SOURCES = ["tables", "parquet"]


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def setting(text: str) -> tuple[str, str]:
    name, value = text.split("=", 1)
    return name, value


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    add = parser.add_argument
    cores = len(os.sched_getaffinity(0))
    add("--engines", nargs="+", choices=ENGINES, default=list(ENGINES), help="default: all")
    add("--scale", default="1", help="TPC-H scale factor (default: 1)")
    add("--source", nargs="+", choices=SOURCES, default=SOURCES, help="default: both")
    add("--queries", nargs="+", metavar="Q", help="names or numbers, such as 1 q06 (default: all)")
    add("--threads", nargs="+", type=positive, default=[cores], metavar="N", help="default: all")
    add("--repeats", type=positive, default=5, metavar="N", help="warm runs (default: 5)")
    add("--time-limit", type=float, default=60, metavar="S", help="for each run (default: 60)")
    add("--set", type=setting, action="append", default=[], metavar="NAME=VALUE", help="for swathe")
    add("--data", type=Path, default=tpch.DATA, metavar="DIR", help="holds the tpch-sf* folders")
    add("--baseline", type=Path, metavar="JSON", help="earlier results to show beside these")
    add("--output", type=Path, default=tpch.ROOT / "build" / "bench", metavar="DIR")
    return parser.parse_args()


def choose_queries(wanted: list[str] | None) -> dict[str, str]:
    queries = tpch.standard_queries()
    if not queries:
        print(f"{tpch.NO_QUERIES}. Using those in bench/queries.", file=sys.stderr)
        queries = tpch.sample_queries()
    names = [f"q{int(name):02}" if name.isdigit() else name for name in wanted or queries]
    if unknown := [name for name in names if name not in queries]:
        sys.exit(f"No query named {unknown[0]}. There are: {', '.join(queries)}")
    return {name: queries[name] for name in names}


def read_baseline(path: Path, scale: str) -> list[Measurement]:
    results = json.loads(path.read_text())
    if results["scale"] != scale:
        sys.exit(f"{path} is for scale factor {results['scale']}")
    runs = map(Measurement.from_json, results["runs"])
    return [replace(run, engine=f"{run.engine} (earlier)") for run in runs]


def describe_machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    cores = len(os.sched_getaffinity(0))
    memory = psutil.virtual_memory().total / 2**30
    return f"{model[1] if model else platform.machine()}, {cores} cores, {memory:.0f} GiB"


def main() -> int:
    args = parse_arguments()
    baseline = read_baseline(args.baseline, args.scale) if args.baseline else []
    queries = choose_queries(args.queries)
    files = tpch.generate(args.scale, args.data)
    answers = {name: expected_answer(sql, files) for name, sql in queries.items()}
    workload = Workload(files, queries, answers, args.repeats, args.time_limit)
    runs = [
        measure(Setup(engine, source, threads, dict(args.set)), workload)
        for source, threads, engine in product(args.source, args.threads, args.engines)
        if source in ENGINES[engine].sources
    ]

    command, machine = shlex.join(["python", "-m", "bench", *sys.argv[1:]]), describe_machine()
    title = (
        f"# TPC-H data at scale factor {args.scale}\n\n`{command}` on {machine}. "
        f"A warm time is the median of {args.repeats} runs after the first."
    )
    baseline = [
        run for run in baseline if run.source in args.source and run.threads in args.threads
    ]
    text = report.render(title, runs + baseline)
    results = {"command": command, "machine": machine, "scale": args.scale}
    args.output.mkdir(parents=True, exist_ok=True)
    (args.output / "report.md").write_text(text)
    with (args.output / "results.json").open("w") as file:
        json.dump({**results, "runs": [asdict(run) for run in runs]}, file, indent=1)
    print(f"\n{text}\nSaved as report.md and results.json in {args.output}")
    ours = [timing for run in runs if run.engine == "swathe" for timing in run.queries.values()]
    return 1 if any(timing.problem for timing in ours) else 0


if __name__ == "__main__":
    sys.exit(main())
