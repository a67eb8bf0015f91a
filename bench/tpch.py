"""TPC-H's data and queries."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
DATA = ROOT / "data"
TABLES = ("region", "nation", "supplier", "customer", "part", "partsupp", "orders", "lineitem")


def generate(scale: str, parent: Path = DATA) -> dict[str, Path]:
    """Each table's Parquet file. They are written the first time."""
    folder = parent.resolve() / f"tpch-sf{scale}"
    if not folder.exists():
        print(f"Generating TPC-H data in {folder}", file=sys.stderr)
        parent.mkdir(parents=True, exist_ok=True)
        generator = Path(sys.executable).with_name("tpcgen-cli")
        # An interrupted run must not leave a folder that looks complete.
        with tempfile.TemporaryDirectory(dir=parent) as scratch:
            partial = Path(scratch) / "tables"
            subprocess.run([generator, "tpch", "parquet", "-s", scale, "-o", partial], check=True)
            partial.rename(folder)
    return {table: folder / f"{table}.parquet" for table in TABLES}


def quoted(path: Path) -> str:
    return "'" + str(path).replace("'", "''") + "'"


def load_statement(table: str, path: Path, source: str) -> str:
    """For swathe and DuckDB. `source` is "tables" or "parquet"."""
    kind = "TABLE" if source == "tables" else "VIEW"
    return f"CREATE {kind} {table} AS SELECT * FROM read_parquet({quoted(path)})"


def _read_queries(folder: Path, pattern: str) -> dict[str, str]:
    return {path.stem: path.read_text().strip(" \n;") for path in sorted(folder.glob(pattern))}


def sample_queries() -> dict[str, str]:
    """A few queries of our own over the same tables."""
    return _read_queries(ROOT / "bench" / "queries", "*.sql")


NO_QUERIES = (
    "TPC-H's 22 queries are not at hand: name a folder with queries/tpch/q01.sql to q22.sql in "
    "SWATHE_CORPUS, or run INSTALL tpch in DuckDB once"
)


def standard_queries() -> dict[str, str]:
    """The 22 queries by name, from q01, or none. TPC's licence keeps them out of the repository."""
    if corpus := os.environ.get("SWATHE_CORPUS"):
        return _read_queries(Path(corpus) / "queries" / "tpch", "q*.sql")
    import duckdb

    with duckdb.connect(config={"autoinstall_known_extensions": False}) as con:
        try:
            rows = con.execute("LOAD tpch; SELECT query_nr, query FROM tpch_queries()").fetchall()
        except duckdb.Error:
            return {}
    return {f"q{number:02}": sql.strip(" \n;") for number, sql in rows}
