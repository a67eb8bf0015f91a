"""Times swathe beside other engines on suites of queries, and checks all answers."""

import argparse
import json
import os
import shlex
import sys
from dataclasses import replace
from itertools import product
from pathlib import Path

from . import chart, report
from .answers import expected_answers
from .data import DATA, ROOT
from .engines import ENGINES, TIERS, Setup
from .measure import Measurement, Workload, measure
from .results import SuiteResults, describe_machine, write_results
from .suites import SUITES, TPCH, Suite, sample_queries

SOURCES = ["tables", "parquet", "frames"]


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
    engines = [name for name in ENGINES if name not in TIERS]
    add("--engines", nargs="+", choices=ENGINES, default=engines, help="default: all but the tiers")
    add("--suites", nargs="+", choices=SUITES, default=list(SUITES), help="default: all")
    add("--scale", default="1", help="for TPC-H and TPC-DS (default: 1)")
    add("--rows", type=positive, default=10**6, metavar="N", help="for the rest (default: 10^6)")
    add("--source", nargs="+", choices=SOURCES, default=SOURCES, help="default: all")
    add("--queries", nargs="+", metavar="Q", help="names or numbers, such as 1 q06 (default: all)")
    add("--threads", nargs="+", type=positive, default=[cores], metavar="N", help="default: all")
    add("--repeats", type=positive, default=5, metavar="N", help="warm runs (default: 5)")
    add("--time-limit", type=float, default=60, metavar="S", help="for each run (default: 60)")
    add("--enough", type=float, default=2, metavar="S", help="time that ends repeats (default: 2)")
    add("--set", type=setting, action="append", default=[], metavar="NAME=VALUE", help="for swathe")
    add("--data", type=Path, default=DATA, metavar="DIR", help="holds the generated data")
    add("--baseline", type=Path, metavar="JSON", help="earlier results to show beside these")
    add("--output", type=Path, default=ROOT / "build" / "bench", metavar="DIR")
    return parser.parse_args()


def choose_queries(suites: list[Suite], wanted: list[str] | None) -> dict[Suite, dict[str, str]]:
    """Leaves out the suites that have none of them."""
    chosen = {suite: suite.queries() for suite in suites}
    for suite, queries in chosen.items():
        if not queries:
            print(f"There are {suite.missing}.", file=sys.stderr)
            if suite is TPCH:
                print("Using those in bench/queries.", file=sys.stderr)
                queries.update(sample_queries())
    names = [f"q{int(name):02}" if name.isdigit() else name for name in wanted or []]
    known = sorted({name for queries in chosen.values() for name in queries})
    if unknown := [name for name in names if name not in known]:
        sys.exit(f"No query named {unknown[0]}. There are: {', '.join(known)}")
    for suite, queries in chosen.items():
        chosen[suite] = {name: queries[name] for name in names or queries if name in queries}
    return {suite: queries for suite, queries in chosen.items() if queries}


def size_of(suite: Suite, args: argparse.Namespace) -> str:
    return str(args.rows if suite.counts_rows else args.scale)


def read_baseline(suite: Suite, args: argparse.Namespace) -> list[Measurement]:
    earlier = args.baseline and json.loads(args.baseline.read_text())["suites"].get(suite.name)
    if not earlier:
        return []
    if earlier["size"] != size_of(suite, args):
        sys.exit(f"{args.baseline} is for {suite.title.format(earlier['size'])}")
    return [
        replace(run, engine=f"{run.engine} (earlier)")
        for run in map(Measurement.from_json, earlier["runs"])
        if run.source in args.source and run.threads in args.threads
    ]


def run_suite(suite: Suite, queries: dict[str, str], args: argparse.Namespace) -> list[Measurement]:
    print(suite.title.format(size_of(suite, args)), file=sys.stderr)
    files = suite.generate(size_of(suite, args), args.data)
    answers = expected_answers(queries, files)
    queries = {name: queries[name] for name in answers}
    workload = Workload(files, queries, answers, args.repeats, args.time_limit, args.enough)
    return [
        measure(Setup(engine, source, threads, dict(args.set)), workload)
        for source, threads, engine in product(args.source, args.threads, args.engines)
        if source in ENGINES[engine].sources
    ]


def save(
    measured: dict[Suite, list[Measurement]],
    baselines: dict[Suite, list[Measurement]],
    args: argparse.Namespace,
) -> str:
    """Gives the report."""
    command, machine = shlex.join(["python", "-m", "bench", *sys.argv[1:]]), describe_machine()
    method = (
        f"`{command}` on {machine}. A warm time is the median of {args.repeats} runs after the "
        f"first, or of fewer once a query has taken {args.enough:g} s in all. "
        "If the first run takes that long, it counts as the warm one too."
    )
    sections, suites = [], {}
    for suite, runs in measured.items():
        size = size_of(suite, args)
        title = f"# {suite.title.format(size)}\n\n{method}"
        sections.append(report.render(title, runs + baselines[suite]))
        suites[suite.name] = SuiteResults(suite.label_for(size), size, runs)
    write_results(args.output, command, suites)
    summary = chart.sum_up([args.output / "results.json"], args.output / "chart.svg")
    text = "\n".join([*sections, summary])
    (args.output / "report.md").write_text(text)
    return text


def main() -> int:
    args = parse_arguments()
    chosen = choose_queries([SUITES[name] for name in args.suites], args.queries)
    baselines = {suite: read_baseline(suite, args) for suite in chosen}
    measured, text = {}, ""
    for suite, queries in chosen.items():
        measured[suite] = run_suite(suite, queries, args)
        text = save(measured, baselines, args)  # An interrupted run keeps its finished suites.
    print(f"\n{text}\nSaved as report.md, results.json and chart.svg in {args.output}")
    ours = [run for runs in measured.values() for run in runs if run.engine == "swathe"]
    return 1 if any(timing.problem for run in ours for timing in run.queries.values()) else 0


if __name__ == "__main__":
    sys.exit(main())
