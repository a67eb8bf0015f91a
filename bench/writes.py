"""Times loading, INSERT, UPDATE and DELETE on the operator suite's table, beside other engines.

The statements run in order on one table, so each meets what the earlier ones have left. A query
after each one must give the same answer on every engine.
"""

import argparse
import os
import shlex
import sys
from contextlib import closing
from pathlib import Path

from .answers import Row
from .data import DATA, ROOT, Files
from .engines import Setup
from .measure import Measurement, Timing
from .operators import LAYOUTS
from .report import format_table
from .results import SuiteResults, write_results
from .worker import Worker

ENGINES = ["swathe", "duckdb", "hyper"]
THREADS = len(os.sched_getaffinity(0))
CHECK = (
    "SELECT count(*), sum(amount), sum(int_1k), max(words), sum(length(text_1k)), "
    "count(ratio) FROM facts"
)
STATEMENTS = {
    "CREATE TABLE AS": ["CREATE TABLE copied AS SELECT * FROM facts WHERE int_10 < 3"],
    "INSERT from a query": ["INSERT INTO facts SELECT * FROM copied"],
    "1,000 INSERTs of a row": [
        f"INSERT INTO facts (id, amount, words) VALUES (-{i}, {i}.25, 'row {i}')"
        for i in range(1, 1001)
    ],
    "UPDATE of all numbers": ["UPDATE facts SET amount = amount + 1"],
    "UPDATE of 1% of numbers": ["UPDATE facts SET int_1k = 0 WHERE id % 100 = 7"],
    "UPDATE of 10% of text": ["UPDATE facts SET words = 'z' || words WHERE id % 10 = 3"],
    "100 UPDATEs of a row": [f"UPDATE facts SET ratio = 1 WHERE id = -{i}" for i in range(1, 101)],
    "DELETE of 1%": ["DELETE FROM facts WHERE id % 100 = 11"],
    "DELETE of half": ["DELETE FROM facts WHERE id % 2 = 0"],
    "A scan after them": [CHECK],
}


Round = dict[str, tuple[float, list[Row]]]


def measure(engine: str, files: Files, repeats: int) -> list[Round]:
    """Each round starts from no tables, in the same process."""
    rounds = []
    with closing(Worker(Setup(engine, "tables", THREADS), files["facts"].parent)) as worker:
        worker.version()
        for _ in range(1 + repeats):
            results = {"Load from Parquet": (worker.load(files), worker.run(CHECK, 600)[1])}
            for name, statements in STATEMENTS.items():
                results[name] = worker.execute(statements), worker.run(CHECK, 600)[1]
            worker.execute([f"DROP TABLE {table}" for table in (*files, "copied")])
            rounds.append(results)
    return rounds


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.writes", description=__doc__)
    parser.add_argument("--rows", default=str(10**6), help="default: 10^6")
    parser.add_argument("--engines", nargs="+", choices=ENGINES, default=ENGINES)
    parser.add_argument("--repeats", type=int, default=2, help="warm rounds (default: 2)")
    parser.add_argument("--data", type=Path, default=DATA, metavar="DIR")
    parser.add_argument("--output", type=Path, default=ROOT / "build" / "bench" / "writes")
    args = parser.parse_args()
    files = LAYOUTS[0].generate(args.rows, args.data)
    runs = {engine: measure(engine, files, args.repeats) for engine in args.engines}
    measured = [Measurement(engine, "tables", THREADS) for engine in runs]
    table = [["ms", *runs]]
    for name, (_, answer) in runs[args.engines[0]][0].items():
        for each in measured:
            seconds, answers = zip(*(done[name] for done in runs[each.engine]), strict=True)
            if any(other != answer for other in answers):
                sys.exit(f"{name}: {each.engine} gives {answers}, and not {answer}")
            each.queries[name] = Timing(list(seconds))
        table.append([name, *(f"{each.queries[name].warm * 1e3:.1f}" for each in measured)])
    print(format_table(table))
    suite = SuiteResults(f"Writes, {int(args.rows):,} rows", args.rows, measured)
    command = shlex.join(["python", "-m", "bench.writes", *sys.argv[1:]])
    write_results(args.output, command, {"writes": suite})


if __name__ == "__main__":
    main()
