"""The engines, each in its best ordinary set-up. None gets keys, indexes or sorted data.

A class imports its library when it is made, so that a process holds one engine only.
"""

import os
import re
import subprocess
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from datetime import datetime
from importlib import metadata
from pathlib import Path
from typing import Any, ClassVar

import pyarrow
import pyarrow.parquet

from .answers import LIKE_POSTGRESQL, Row, rows_of
from .data import load_statement, quoted


@dataclass(frozen=True)
class Setup:
    engine: str
    source: str
    """Either "tables", "parquet" or "frames", which are those of Polars."""
    threads: int
    settings: dict[str, str] = field(default_factory=dict)
    """For swathe. DuckDB gets the memory_limit too."""


class Engine(ABC):
    package: ClassVar[str]
    sources: ClassVar[tuple[str, ...]] = ("tables", "parquet")
    # Engines round decimal products and averages at different digits.
    tolerance: ClassVar[float] = 1e-4
    minds_case: ClassVar[bool] = False
    """Whether an unquoted name can miss a column because of its letter case."""

    def __init__(self, setup: Setup, scratch: Path) -> None:
        self.setup = setup
        self.spellings: dict[str, str] = {}
        self.open(scratch)

    @abstractmethod
    def open(self, scratch: Path) -> None: ...

    @abstractmethod
    def load(self, table: str, path: Path) -> None:
        """Copies the file into a table, or only gives it a name, as the source says."""

    def learn_names(self, path: Path) -> None:
        if self.minds_case:
            names = pyarrow.parquet.read_schema(path).names
            self.spellings |= {name.lower(): name for name in names}

    def respell(self, sql: str) -> str:
        """With each column's name as its file has it, quoted if need be. This is not timed."""

        def spelling(word: re.Match[str]) -> str:
            name = self.spellings.get(word[0].lower())
            return word[0] if not name else name if name.islower() else f'"{name}"'

        return re.sub(r"""'[^']*'|"[^"]*"|--.*|\w+""", spelling, sql)

    @abstractmethod
    def run(self, sql: str) -> Any:
        """What is timed: parses, plans, and computes the whole result."""

    def execute(self, sql: str) -> None:
        """For a statement that gives no rows."""
        self.run(sql)

    def rows(self, result: Any) -> list[Row]:
        return rows_of(pyarrow.table(result))

    def version(self) -> str:
        return metadata.version(self.package)


def read_frame(path: Path) -> Any:
    import polars

    return polars.read_parquet(path)


class Swathe(Engine):
    sources = ("tables", "parquet", "frames")
    tolerance = 0
    engine = "auto"

    def open(self, scratch: Path) -> None:
        import swathe

        settings = {"threads": self.setup.threads, "temp_directory": str(scratch / "spill")}
        self.con = swathe.connect(**settings | self.setup.settings)

    def load(self, table: str, path: Path) -> None:
        self.con.execute("SET engine = vector")
        if self.setup.source == "frames":
            self.con.register(table, read_frame(path))
        else:
            self.con.execute(load_statement(table, path, self.setup.source))
        self.con.execute(f"SET engine = {self.setup.settings.get('engine', self.engine)}")

    def run(self, sql: str) -> Any:
        return self.con.sql(sql).arrow()

    def execute(self, sql: str) -> None:
        self.con.execute(sql)

    def version(self) -> str:
        import swathe

        return swathe.__version__


class SwatheVector(Swathe):
    engine = "vector"


class SwatheJit(Swathe):
    engine = "jit"


class SwatheVolcano(Swathe):
    engine = "reference"


class DuckDB(Engine):
    """With its tables in memory."""

    package = "duckdb"
    sources: ClassVar[tuple[str, ...]] = ("tables", "parquet", "frames")

    def database(self, scratch: Path) -> str:
        return ":memory:"

    def open(self, scratch: Path) -> None:
        import duckdb

        self.con = duckdb.connect(self.database(scratch), config={"threads": self.setup.threads})
        self.con.execute(f"SET temp_directory = {quoted(scratch / 'spill')}")
        self.con.execute("SET parquet_metadata_cache = true; SET enable_progress_bar = false")
        self.con.execute(LIKE_POSTGRESQL)
        if limit := self.setup.settings.get("memory_limit"):
            self.con.execute("SET memory_limit = $1", [limit])

    def load(self, table: str, path: Path) -> None:
        if self.setup.source == "frames":
            self.con.register(table, read_frame(path))
        else:
            self.con.execute(load_statement(table, path, self.setup.source))

    def run(self, sql: str) -> Any:
        return self.con.sql(sql).to_arrow_table()

    def execute(self, sql: str) -> None:
        self.con.execute(sql).fetchall()


class DuckDBFile(DuckDB):
    """With its tables in a database file, which compresses them. Either can be the faster."""

    sources = ("tables",)

    def database(self, scratch: Path) -> str:
        return str(scratch / "tables.duckdb")

    def load(self, table: str, path: Path) -> None:
        super().load(table, path)
        self.con.execute("CHECKPOINT")


class Hyper(Engine):
    package = "tableauhyperapi"
    minds_case = True

    def open(self, scratch: Path) -> None:
        import tableauhyperapi as hyper

        parameters = {
            "log_config": "",
            "soft_concurrent_query_thread_limit": str(self.setup.threads),
            "hard_concurrent_query_thread_limit": str(self.setup.threads),
        }
        telemetry = hyper.Telemetry.DO_NOT_SEND_USAGE_DATA_TO_TABLEAU
        self.server = hyper.HyperProcess(telemetry, parameters=parameters)
        self.con = hyper.Connection(
            self.server.endpoint, scratch / "tables.hyper", hyper.CreateMode.CREATE_AND_REPLACE
        )

    def load(self, table: str, path: Path) -> None:
        self.con.execute_command(
            f"CREATE TABLE {table} AS SELECT * FROM external({quoted(path)})"
            if self.setup.source == "tables"
            else f"CREATE TEMPORARY EXTERNAL TABLE {table} FOR {quoted(path)}"
        )

    def run(self, sql: str) -> Any:
        # Its client has no Arrow output and makes Python objects slowly, so that is not timed.
        self.con.execute_command(sql)
        return sql

    def rows(self, result: Any) -> list[Row]:
        def plain(value: Any) -> Any:
            if hasattr(value, "to_datetime"):
                return value.to_datetime()
            return value.to_date() if hasattr(value, "to_date") else value

        return [tuple(map(plain, row)) for row in self.con.execute_list_query(result)]


class DataFusion(Engine):
    package = "datafusion"
    minds_case = True

    def open(self, scratch: Path) -> None:
        import datafusion

        config = datafusion.SessionConfig().with_target_partitions(self.setup.threads)
        self.context = datafusion.SessionContext(config)

    def load(self, table: str, path: Path) -> None:
        if self.setup.source == "tables":
            self.context.register_parquet(f"{table}_file", path)
            self.context.sql(f"CREATE TABLE {table} AS SELECT * FROM {table}_file").collect()
        else:
            self.context.register_parquet(table, path)

    def run(self, sql: str) -> Any:
        return self.context.sql(sql).to_arrow_table()


class Polars(Engine):
    package = "polars"
    minds_case = True
    sources = ("tables", "parquet", "frames")

    def open(self, scratch: Path) -> None:
        os.environ["POLARS_MAX_THREADS"] = str(self.setup.threads)
        import polars

        self.context = polars.SQLContext()

    def load(self, table: str, path: Path) -> None:
        import polars

        scan = polars.scan_parquet(path)
        self.context.register(table, scan if self.setup.source == "parquet" else scan.collect())

    def run(self, sql: str) -> Any:
        return self.context.execute(sql).collect(engine="streaming")


class ChDB(Engine):
    package = "chdb"
    minds_case = True

    def open(self, scratch: Path) -> None:
        from chdb import session

        self.session = session.Session(str(scratch / "chdb"))
        self.session.query(f"SET max_threads = {self.setup.threads}")
        # Standard SQL: NULL for a missing outer row and for an aggregate of no rows.
        self.session.query("SET join_use_nulls = 1, aggregate_functions_null_for_empty = 1")
        for operation in ("union", "intersect", "except"):
            self.session.query(f"SET {operation}_default_mode = 'DISTINCT'")
        self.session.query("SET group_by_use_nulls = 1, joined_subquery_requires_alias = 0")
        self.session.query("SET prefer_column_name_to_alias = 1")

    def load(self, table: str, path: Path) -> None:
        kind = "TABLE {} ENGINE = Memory" if self.setup.source == "tables" else "VIEW {}"
        select = f"SELECT * FROM file({quoted(path)}, Parquet)"
        self.session.query(f"CREATE {kind.format(table)} AS {select}")

    def run(self, sql: str) -> Any:
        return self.session.query(sql, "Arrow")

    def rows(self, result: Any) -> list[Row]:
        def plain(value: Any) -> Any:
            """All its timestamps have a time zone."""
            return value.replace(tzinfo=None) if isinstance(value, datetime) else value

        rows = rows_of(pyarrow.ipc.open_file(result.bytes()).read_all()) if len(result) else []
        return [tuple(map(plain, row)) for row in rows]


class Command(Engine):
    """A new process for each run, which writes its result as Parquet."""

    sources = ("parquet",)

    @abstractmethod
    def command(self) -> list[str]:
        """All but the last argument, which is the SQL."""

    def open(self, scratch: Path) -> None:
        self.result = scratch / "result.parquet"
        self.views: dict[str, str] = {}

    def load(self, table: str, path: Path) -> None:
        self.views[table] = load_statement(table, path, "parquet")

    def run(self, sql: str) -> Any:
        views = [view for table, view in self.views.items() if table in sql.lower()]
        script = "; ".join([*views, f"COPY ({sql}\n) TO {quoted(self.result)}"])
        done = subprocess.run([*self.command(), script], capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(done.stderr)
        return self.result

    def rows(self, result: Any) -> list[Row]:
        return rows_of(pyarrow.parquet.ParquetFile(result).read())


class SwatheCommand(Command):
    tolerance = 0

    def command(self) -> list[str]:
        import swathe

        settings = {"threads": self.setup.threads, **self.setup.settings}
        program = Path(swathe.__file__).parents[2] / "swathe"
        return [str(program), *(f"--set={name}={value}" for name, value in settings.items()), "-c"]

    def version(self) -> str:
        import swathe

        return swathe.__version__


class DuckDBCommand(Command):
    package = "duckdb-cli"

    def command(self) -> list[str]:
        program = metadata.distribution(self.package).locate_file("duckdb_cli/duckdb")
        settings = f"SET threads = {self.setup.threads}; {LIKE_POSTGRESQL}"
        return [str(program), "-cmd", settings, "-c"]


TIERS: dict[str, type[Engine]] = {
    "swathe-jit": SwatheJit,
    "swathe-vector": SwatheVector,
    "swathe-volcano": SwatheVolcano,
}
ENGINES: dict[str, type[Engine]] = {
    "swathe": Swathe,
    **TIERS,
    "duckdb": DuckDB,
    "duckdb-file": DuckDBFile,
    "hyper": Hyper,
    "datafusion": DataFusion,
    "polars": Polars,
    "chdb": ChDB,
    "swathe-cli": SwatheCommand,
    "duckdb-cli": DuckDBCommand,
}
