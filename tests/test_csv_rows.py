"""Cutting CSV files into rows, in parallel, and what becomes of the rows that are malformed."""

import csv
import io
import random
from pathlib import Path

import pytest

import swathe
from tests.csv_files import CsvFile
from tests.fuzzers.run import run_fuzzer
from tests.test_csv_layout import SAVED

GOOD_ROWS = 40_000
GOOD = "a,b,c\n" + "1,some text,2\n" * GOOD_ROWS


@pytest.fixture
def file(tmp_path: Path) -> CsvFile:
    return CsvFile(tmp_path / "data.csv", threads=3)


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
@pytest.mark.parametrize("pieces", [["x", "é"], ["x", "é", ",", '"', "\n", "\r\n", "7,y,z\n"]])
def test_what_python_writes_reads_back(
    file: CsvFile, line_end: str, quoting: int, pieces: list[str]
) -> None:
    rng = random.Random(1)

    def text() -> str:
        return "".join(rng.choices(pieces, k=rng.choice([1, 2, 5, 40])))

    rows = [(i, text(), text()) for i in range(15_000)]
    written = io.StringIO()
    writer = csv.writer(written, lineterminator=line_end, quoting=quoting)  # type: ignore[arg-type]
    writer.writerows([("n", "p", "q"), *rows])
    assert file.rows(written.getvalue()) == rows


@pytest.mark.parametrize("rows_before", [0, GOOD_ROWS])
@pytest.mark.parametrize("piece", ["x", "1,looks like a row,2\n"])
def test_a_field_may_span_many_blocks(file: CsvFile, rows_before: int, piece: str) -> None:
    field = piece * (6_000_000 // len(piece))
    source = file.source("a,b,c\n" + "1,x,2\n" * rows_before + f'3,"{field}",4\n5,y,6\n')
    assert file.query(f"SELECT count(*), max(length(b)) FROM {source}") == [
        (rows_before + 2, len(field))
    ]


def test_a_file_need_not_fit_in_memory(tmp_path: Path) -> None:
    file = CsvFile(tmp_path / "large.csv", memory_limit="24MB", threads=2)
    source = file.source("n,t\n" + "".join(f"{i},{i:0>200}\n" for i in range(200_000)))
    query = f"SELECT sum(n), count(*) FROM {source} WHERE t LIKE '%7' AND t::bigint = n"
    assert file.query(query) == [(sum(range(7, 200_000, 10)), 20_000)]


BAD_ROWS = [
    (b"3,x\n", 3, "the row has 2 fields", "MISSING COLUMNS"),
    (b"3,x,4,5\n", 4, "the row has 4 fields", "TOO MANY COLUMNS"),
    (b"3,Smith, John,\n", 4, "the row has 4 fields", "TOO MANY COLUMNS"),
    (b'3,"x,4\n', 2, "quote", "UNQUOTED VALUE"),
    (b'3,"x"y,4\n', 2, "stray quote", "UNQUOTED VALUE"),
    (b"3,caf\xe9,4\n", 2, "UTF-8", "INVALID ENCODING"),
]


@pytest.mark.parametrize("after", ["", '5,"y",6\n', "5,y,6\n" * 50_000], ids=len)
@pytest.mark.parametrize("before", ['a,b,c\r\n1,"two\nlines",2\r\n\r\n', GOOD], ids=len)
@pytest.mark.parametrize("bad", BAD_ROWS, ids=lambda bad: str(bad[0]))
def test_a_malformed_row_is_an_error_or_a_reject(
    file: CsvFile, bad: tuple[bytes, int, str, str], before: str, after: str
) -> None:
    row, column, message, error_type = bad
    text, line = before.encode() + row + after.encode(), before.count("\n") + 1
    error = file.error(text)
    assert f'"{file.path}", line {line}, column {column}' in error and message in error

    good_rows = before.count(",2") + after.count("\n")
    for option in ("ignore_errors", "store_rejects"):
        source = file.source(text, f"{option} => true")
        assert file.query(f"SELECT count(*), count(c) FROM {source}") == [(good_rows, good_rows)]
    assert file.query(
        "SELECT file_path, line, column_idx, error_type, csv_line FROM reject_errors"
    ) == [
        (str(file.path), line, column, error_type, row[:-1].decode("latin-1").replace("é", r"\xE9"))
    ]


@pytest.mark.parametrize(
    ("text", "place"),
    [
        ('"a,b\n1,2\n', "line 1, column 1"),
        ('a,b\n"x\ny","z\n', "line 3, column 2"),
        ("a,b\n1,2,3\n4,5,6\n", "line 2, column 3"),
        ("a,b,c\n1,2\n3,4\n", "line 2, column 3"),
        ("name\nSmith, John\nDoe, Jane\n", "line 2, column 2"),
        ("Report\n1;2\n3;4\n5;6\n", "line 2, column 2"),
        ('a\tb\n1\t"x\n2\ty\n', "line 2, column 2"),
    ],
)
def test_no_other_dialect_hides_a_malformed_file(file: CsvFile, text: str, place: str) -> None:
    error = file.error(text)
    assert error.startswith("22P04") and place in error


def test_the_search_for_a_closing_quote_is_bounded(file: CsvFile) -> None:
    text = GOOD + '3,"x,4\n' + "5,y,6\n" * 200_000 + '7,z",8\n'
    assert len(file.rows(text)) == GOOD_ROWS + 1
    assert f"line {GOOD_ROWS + 2}, column 2" in file.error(text, "max_line_size => 100000")


def test_a_value_that_is_not_of_its_given_type(file: CsvFile) -> None:
    text = GOOD + "x,stays,3\n4,5,6\n70000,y,7\n8,z,not a number\n"
    types = "types => {'a': 'SMALLINT'}"
    error = file.error(text, types)
    assert error.startswith("22P02") and f'line {GOOD_ROWS + 2}, column 1 ("a")' in error

    source = file.source(text, f"{types}, rejects_table => 'bad'")
    file.con.execute(f"CREATE TABLE t AS FROM {source}")
    assert file.query("FROM t WHERE a > 1") == [(4, "5", "6"), (8, "z", "not a number")]
    assert file.query("SELECT line, column_name, error_type, error_message FROM bad") == [
        (GOOD_ROWS + 2, "a", "CAST", 'invalid input for SMALLINT: "x"'),
        (GOOD_ROWS + 4, "a", "CAST", '"70000" is out of range for SMALLINT'),
    ]


def test_a_rejects_table_replaces_only_an_earlier_one(file: CsvFile) -> None:
    options = "rejects_table => 'bad', rejects_limit => 2"
    assert file.rows("a,b\n1,2\n3\n4\n5\n", options) == [(1, 2)]
    assert file.query("SELECT line FROM bad") == [(3,), (4,)]
    file.rows("a,b\n1,2\n", options)
    assert file.query("SELECT line FROM bad") == []
    file.con.execute("CREATE TABLE mine AS SELECT 1 AS x")
    assert file.error("a,b\n1\n", "rejects_table => 'mine'").startswith("42P07")
    assert file.query("FROM mine") == [(1,)]


@pytest.mark.parametrize("options", ["", "(HEADER false)", "(NULL 'NA')", "(DELIMITER '|')"])
@pytest.mark.parametrize(
    "values",
    [
        "('a'), (NULL), (''), (' x '), ('NA'), ('a,b'), ('\"'), (E'x\\ny'), (NULL), (NULL)",
        "(NULL, NULL), (1, ''), (NULL, NULL), (NULL, NULL)",
        "('1', '2;3'), ('4', '5;6')",
        "('a', E'b\\tc'), ('d', E'e\\tf')",
        "('Total', 2), ('b', 3), ('Total', 5)",
    ],
)
def test_copy_reads_back_what_it_writes(file: CsvFile, values: str, options: str) -> None:
    file.con.execute(f"CREATE TABLE t AS FROM (VALUES {values}) AS v")
    file.con.execute("CREATE TABLE u AS FROM t LIMIT 0")
    file.con.execute(f"COPY t TO '{file.path}' {options}")
    file.con.execute(f"COPY u FROM '{file.path}' {options}")
    assert file.query("FROM u") == file.query("FROM t")


def test_copy_refuses_a_header_in_another_order(file: CsvFile) -> None:
    source = file.source("b,a\n1,2\n")
    file.con.execute("CREATE TABLE t (a INTEGER, b INTEGER)")
    with pytest.raises(swathe.Error, match="another order"):
        file.con.execute(f"COPY t FROM {source}")
    file.con.execute(f"COPY t (b, a) FROM {source}")
    assert file.query("FROM t") == [(2, 1)]


def test_a_file_that_changes_during_a_scan_is_an_error(tmp_path: Path) -> None:
    file = CsvFile(tmp_path / "data.csv", threads=1)
    source = file.source("a\n" + "1\n" * 3_000_000 + "x\n")
    cursor = file.con.execute(f"SELECT * FROM {source}")
    assert cursor.fetchone() == ("1",)
    file.path.write_text("a\n2\n")
    with pytest.raises(swathe.Error, match=r"data\.csv.*changed"):
        cursor.fetchall()


@pytest.mark.unsanitized
def test_fuzzing(tmp_path: Path) -> None:
    values = [
        "a;b;c\n1,5;03/04/2025;x\n1.234,56;13/04/2025;\nNA;2024-01-31;0\n",
        "t,n,f\n2024-01-31T10:00:00.5+01:00,9007199254740993,true\n31 Jan 2024 1:00 PM,1e-3,NA\n",
        'a,b,c\n1,"x\ny",12:00:00\n0.30000000000000004,"""",\n(2.5),#,1\nTotal,3,4\n',
    ]
    texts = [*values, *(text for text in SAVED.values() if isinstance(text, str))]
    seeds = tmp_path / "seeds"
    seeds.mkdir()
    rng = random.Random(1)
    for i, text in enumerate(texts):
        for choice in (0, rng.randrange(256)):
            (seeds / f"{i}-{choice}").write_bytes(bytes([choice]) + text.encode()[:400])
    run_fuzzer("csv", seeds, runs=3000)
