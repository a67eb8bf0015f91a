"""Runs a few queries on TPC-H Parquet files through the swathe command, and shows a profile."""

import subprocess
import sys
import time
from pathlib import Path

from .data import DATA, load_statement
from .suites import TPCH, sample_queries


def show(sql: str, views: list[str]) -> None:
    print(f"\n{sql};", flush=True)
    start = time.perf_counter()
    command = [str(Path(sys.executable).with_name("swathe")), "-c", ";\n".join([*views, sql])]
    if status := subprocess.run(command).returncode:
        sys.exit(status)
    print(f"{time.perf_counter() - start:.2f} s, including start-up")


def main() -> None:
    files = TPCH.generate("1", DATA)
    views = [load_statement(table, path, "parquet") for table, path in files.items()]
    queries = sample_queries()
    for sql in queries.values():
        show(sql, views)
    show(f"EXPLAIN ANALYZE\n{queries['trade']}", views)
    print("\nNow try your own:")
    print("""  .venv/bin/swathe -c "SELECT * FROM 'data/tpch-sf1/orders.parquet' LIMIT 5\"""")


if __name__ == "__main__":
    main()
