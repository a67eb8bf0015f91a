"""Where the benchmarks' data and queries come from, and how an engine is given the data."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
DATA = ROOT / "data"

Files = dict[str, Path]
"""Each table's Parquet file."""


def generate_once(folder: Path, write: Callable[[Path], object]) -> Files:
    """Has `write` fill a folder with Parquet files, unless an earlier run has done so."""
    folder = folder.resolve()
    if not folder.exists():
        print(f"Generating {folder}", file=sys.stderr)
        folder.parent.mkdir(parents=True, exist_ok=True)
        # An interrupted run must not leave a folder that looks complete.
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            partial = Path(scratch) / "tables"
            partial.mkdir()
            write(partial)
            partial.rename(folder)
    return {path.stem: path for path in sorted(folder.glob("*.parquet"))}


def generate_tpc(benchmark: str, scale: str, parent: Path) -> Files:
    generator = Path(sys.executable).with_name("tpcgen-cli")
    command = [str(generator), benchmark, "parquet", "-s", scale, "-o"]
    return generate_once(
        parent / f"{benchmark}-sf{scale}",
        lambda folder: subprocess.run([*command, folder], check=True),
    )


def quoted(path: Path) -> str:
    return "'" + str(path).replace("'", "''") + "'"


def load_statement(table: str, path: Path, source: str) -> str:
    """For swathe and DuckDB. `source` is "tables" or "parquet"."""
    kind = "TABLE" if source == "tables" else "VIEW"
    return f"CREATE {kind} {table} AS SELECT * FROM read_parquet({quoted(path)})"


def read_queries(folder: Path, pattern: str) -> dict[str, str]:
    return {path.stem: path.read_text().strip(" \n;") for path in sorted(folder.glob(pattern))}


def corpus_folder(benchmark: str) -> Path | None:
    """The benchmarks' licences keep their queries out of this repository."""
    corpus = os.environ.get("SWATHE_CORPUS")
    return Path(corpus) / "queries" / benchmark if corpus else None


def corpus_queries(benchmark: str) -> dict[str, str]:
    """By name, such as q01, or none."""
    folder = corpus_folder(benchmark)
    return read_queries(folder, "q*.sql") if folder else {}


def tpc_queries(benchmark: str) -> dict[str, str]:
    """From the corpus, or else from DuckDB's extension of that name if it is installed."""
    if corpus_folder(benchmark):
        return corpus_queries(benchmark)
    import duckdb

    with duckdb.connect(config={"autoinstall_known_extensions": False}) as con:
        try:
            con.execute(f"LOAD {benchmark}; SELECT query_nr, query FROM {benchmark}_queries()")
        except duckdb.Error:
            return {}
        return {f"q{number:02}": sql.strip(" \n;") for number, sql in con.fetchall()}
