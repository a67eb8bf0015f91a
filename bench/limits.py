"""Shows how far each main operator is from what the hardware allows.

The machine's limits are measured in the same run and on as many threads: memory by
bench/machine_limits.cc, and decompression by pyarrow's codecs on the values that the scan reads.
Each query has a floor, the time of the memory traffic or decompression that no method of its kind
avoids. A floor leaves out all computing, so 100% is out of reach wherever there is much of that.
A codec is only a yardstick: a scan with a faster decoder than pyarrow's exceeds 100%.
The values are random, so that no encoding shrinks them and no statistics skip them.
"""

import argparse
import json
import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy
import pyarrow
import pyarrow.parquet

import swathe

from .data import quoted
from .measure import least_time
from .report import format_table
from .results import describe_machine

CODECS = ("snappy", "zstd")
STREAM_BYTES = PROBED_BYTES = 1 << 30
PAGE_BYTES = 1 << 20
# A key and its count, or a key and its payload.
ENTRY_BYTES = 16
TEXT_BYTES = 32
ROWS_FOR_EACH_KEY = 8
ROWS_FOR_EACH_TEXT = 4


@dataclass(frozen=True)
class Machine:
    """Each figure is for one second, on all threads together."""

    read: float
    copy: float
    random_in_table: float
    """Reads in an array as large as the hash tables' entries."""
    random_in_memory: float
    decompress: dict[str, float]
    """Bytes that come out."""


@dataclass(frozen=True)
class Case:
    name: str
    sql: str
    rows: int
    floor: float
    """In seconds."""
    method: str


def decompression_rate(name: str, values: Any, threads: int) -> float:
    codec, data = pyarrow.Codec(name), memoryview(values).cast("B")
    pages = [data[start : start + PAGE_BYTES] for start in range(0, len(data), PAGE_BYTES)]
    packed = [(codec.compress(page), len(page)) for page in pages]

    def unpack(thread: int) -> None:
        for page, size in packed[thread::threads]:
            codec.decompress(page, size)

    seconds = []
    with ThreadPoolExecutor(threads) as pool:
        for _ in range(3):
            start = time.perf_counter()
            list(pool.map(unpack, range(threads)))
            seconds.append(time.perf_counter() - start)
    return len(data) / min(seconds)


def measure_machine(threads: int, table_bytes: int, values: Any) -> Machine:
    program = Path(swathe.__file__).parents[2] / "bench" / "machine_limits"
    if not program.exists():
        raise SystemExit("First run: cmake --build build/release --target machine_limits")
    sizes = map(str, [threads, STREAM_BYTES, table_bytes, PROBED_BYTES])
    memory = json.loads(subprocess.check_output([program, *sizes]))
    in_table, in_memory = memory["random"]
    decompress = {name: decompression_rate(name, values, threads) for name in CODECS}
    return Machine(memory["read"], memory["copy"], in_table, in_memory, decompress)


def load(con: Any, rows: int, folder: Path) -> Any:
    """Makes the tables and files, and gives the values that are in each file."""
    random = numpy.random.default_rng(1)
    keys = random.integers(2**63, size=rows // ROWS_FOR_EACH_KEY)
    letters = random.integers(97, 123, (rows // ROWS_FOR_EACH_TEXT, TEXT_BYTES), numpy.uint8)
    texts = pyarrow.FixedSizeBinaryArray.from_buffers(
        pyarrow.binary(TEXT_BYTES), len(letters), [None, pyarrow.py_buffer(letters)]
    )
    tables = {
        "numbers": {"x": random.random(rows), "k": random.choice(keys, rows)},
        "keys": {"k": keys, "payload": random.random(len(keys))},
        "texts": {"s": texts.cast(pyarrow.large_string())},
    }
    for name, columns in tables.items():
        con.register("frame", pyarrow.table(columns))
        con.execute(f"CREATE TABLE {name} AS SELECT * FROM frame")
    values = random.integers(2**20, size=rows)
    for codec in CODECS:
        path, table = folder / f"{codec}.parquet", pyarrow.table({"v": values})
        pyarrow.parquet.write_table(table, path, compression=codec, use_dictionary=False)
    return values


def cases(rows: int, machine: Machine, folder: Path) -> Iterator[Case]:
    column, probes = 8 * rows / machine.read, rows / machine.random_in_table
    streamed, probed = "Reading 8 bytes a row", "A random read for each row, in 16 bytes a key"
    texts = rows // ROWS_FOR_EACH_TEXT
    yield Case(
        "Scan and filter", "SELECT count(*) FROM numbers WHERE x < 0.1", rows, column, streamed
    )
    yield Case("Sum", "SELECT sum(x) FROM numbers", rows, column, streamed)
    yield Case(
        "LIKE",
        "SELECT count(*) FROM texts WHERE s LIKE '%needle%'",
        texts,
        TEXT_BYTES * texts / machine.read,
        f"Reading {TEXT_BYTES} bytes a row",
    )
    yield Case(
        f"Grouping, {rows // ROWS_FOR_EACH_KEY:,} groups",
        "SELECT max(n) FROM (SELECT count(*) AS n FROM numbers GROUP BY k) AS g",
        rows,
        max(column, probes),
        probed,
    )
    yield Case(
        "Hash join, with its build",
        "SELECT max(x + payload) FROM numbers JOIN keys USING (k)",
        rows,
        max(2 * column, probes * (1 + 1 / ROWS_FOR_EACH_KEY)),
        probed,
    )
    yield Case(
        "Sort",
        "SELECT sum(x) FROM (SELECT x FROM numbers ORDER BY x OFFSET 1) AS s",
        rows,
        2 * 8 * rows / machine.copy,
        "Copying 8 bytes a row twice: into parts that fit the cache, and out",
    )
    for codec, rate in machine.decompress.items():
        sql = f"SELECT sum(v) FROM read_parquet({quoted(folder / f'{codec}.parquet')})"
        yield Case(
            f"Parquet scan, {codec}",
            sql,
            rows,
            8 * rows / rate,
            "pyarrow decompressing 8 bytes a row",
        )


def describe(machine: Machine, table_bytes: int) -> str:
    def reads(size: int, rate: float) -> list[str]:
        return [f"Random reads in {size >> 20:,} MiB", f"{rate / 1e6:,.0f} million"]

    streams = {"Reading memory": machine.read, "Copying memory": machine.copy}
    streams |= {f"Decompressing {name}": rate for name, rate in machine.decompress.items()}
    return format_table(
        [
            ["Limit", "Each second"],
            *([name, f"{rate / 1e9:.1f} GB"] for name, rate in streams.items()),
            reads(table_bytes, machine.random_in_table),
            reads(PROBED_BYTES, machine.random_in_memory),
        ]
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.limits", description=__doc__)
    add = parser.add_argument
    add("--rows", type=int, default=64_000_000, help="a column should far exceed the caches")
    add("--threads", type=int, default=len(os.sched_getaffinity(0)))
    add("--repeats", type=int, default=3, help="the least time counts (default: 3)")
    args = parser.parse_args()
    table_bytes = args.rows // ROWS_FOR_EACH_KEY * ENTRY_BYTES
    table = [["Operator", "ms", "Million rows a second", "At the limit", "Reached", "The limit"]]
    with tempfile.TemporaryDirectory() as scratch, swathe.connect(threads=args.threads) as con:
        machine = measure_machine(args.threads, table_bytes, load(con, args.rows, Path(scratch)))
        for case in cases(args.rows, machine, Path(scratch)):
            seconds, _ = least_time(con, case.sql, args.repeats)
            rates = [f"{case.rows / each / 1e6:,.0f}" for each in (seconds, case.floor)]
            share = f"{case.floor / seconds:.0%}"
            table.append([case.name, f"{seconds * 1e3:.1f}", *rates, share, case.method])
    print(f"{args.rows:,} rows, {args.threads} threads, on {describe_machine()}")
    print(f"\n{describe(machine, table_bytes)}\n\n{format_table(table)}")


if __name__ == "__main__":
    main()
