"""The memory that the process really takes, under a limit and once it is idle."""

import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

import swathe

pytestmark = pytest.mark.unsanitized

LIMIT = 100e6
PRELUDE = """
import os, sys, time, swathe

def status(name):
    with open("/proc/self/status") as lines:
        return next(int(line.split()[1]) for line in lines if line.startswith(name))

def resident(): return status("VmRSS") * 1024 - idle
def peak(): return status("VmHWM") * 1024 - idle

def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline, resident()
        time.sleep(0.05)

swathe.connect().execute("SELECT 1").fetchall()
idle, idle_threads = status("VmRSS") * 1024, status("Threads")
"""
LARGE_QUERY = "SELECT count(DISTINCT i * 1000003) FROM range(6000000) r(i)"
ROWS = "SELECT i, i % 1000 AS k, random() AS x, 'a rather long text ' || i AS s FROM range({}) r(i)"


def run(script: str) -> str:
    """In a new interpreter, whose peak is its own."""
    command = [sys.executable, "-c", PRELUDE + textwrap.dedent(script)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout


def peak_of(statements: list[str], threads: int = 2) -> int:
    return int(
        run(f"""
            con = swathe.connect(memory_limit="{LIMIT:.0f}B", threads={threads})
            for sql in {statements!r}:
                con.execute(sql)
            print(peak())""")
    )


def test_memory_that_small_blocks_have_left_serves_large_ones() -> None:
    columns = ", ".join(f"random() AS c{i}" for i in range(8))
    # What is dropped lies between the blocks of the column that stays.
    drops = [f"ALTER TABLE t DROP c{i}" for i in range(1, 8)]
    load = f"CREATE TABLE t AS SELECT {columns} FROM range(1200000)"
    large = "SELECT length(repeat('x', 70000000 + (c0 < 0)::int)) FROM (FROM t LIMIT 1)"
    assert 0.7 * LIMIT < peak_of([load, *drops, large]) < 1.25 * LIMIT


def test_files_larger_than_the_limit_are_converted(tmp_path: Path) -> None:
    paths = [tmp_path / f"rows.{kind}" for kind in ["csv", "arrows", "json", "arrow", "parquet"]]
    sources = [ROWS.format(2_500_000), *(f"FROM '{path}'" for path in paths)]
    copies = [f"COPY ({rows}) TO '{path}'" for rows, path in zip(sources, paths, strict=False)]
    copies.append(f"COPY ({sources[-1]}) TO '{tmp_path}/parts' (FORMAT parquet, PARTITION_BY k)")
    assert peak_of(copies, threads=64) < 1.25 * LIMIT
    assert paths[0].stat().st_size > LIMIT
    totals = f"SELECT count(*), sum(i) FROM '{tmp_path}/parts'"
    assert swathe.connect().execute(totals).fetchall() == [(2_500_000, sum(range(2_500_000)))]
    for path in paths:
        path.unlink()


def test_idle_memory_goes_back_in_a_parent_and_its_child() -> None:
    run(f"""
        con = swathe.connect(threads=2)
        con.execute({LARGE_QUERY!r}).fetchall()
        child = os.fork()
        con.execute({LARGE_QUERY!r}).fetchall()
        assert resident() > 40e6
        wait_until(lambda: resident() < 20e6)
        if child == 0:
            con.close()
            os._exit(0)
        assert os.waitpid(child, 0)[1] == 0""")


def test_closing_returns_memory_and_threads_at_once() -> None:
    run(f"""
        with swathe.connect(threads=2) as con:
            con.execute({LARGE_QUERY!r}).fetchall()
            assert resident() > 60e6
        assert resident() < 20e6, resident()
        wait_until(lambda: status("Threads") == idle_threads)""")


def test_the_systems_refusal_is_only_a_failed_query() -> None:
    output = run(f"""
        import resource
        con = swathe.connect(threads=2, engine="vector")
        con.execute("SELECT sum(i) FROM range(1000000) r(i)").fetchall()
        resource.setrlimit(resource.RLIMIT_AS, (status("VmSize") * 1024 + (100 << 20), -1))
        try:
            con.execute("CREATE TABLE t AS {ROWS.format(50_000_000)}")
        except swathe.Error as error:
            print(error.sqlstate)
        print(con.execute("SELECT sum(i) FROM range(1000000) r(i)").fetchall()[0][0])""")
    assert output.split() == ["53200", "499999500000"]


def test_arrow_reader_does_not_lay_out_far_ahead() -> None:
    """A batch is small until its constant is written out for each row, which takes 40 MB."""
    peak = run("""
        import pyarrow as pa
        con = swathe.connect(threads=2)
        rows = con.sql("SELECT i, repeat('x', 10000) FROM range(300000) r(i)")
        reader = pa.RecordBatchReader.from_stream(rows)
        time.sleep(0.1)
        assert [i for batch in reader for i in batch["i"].to_pylist()] == list(range(300000))
        print(peak())""")
    assert int(peak) < 400e6
