"""CREATE FUNCTION: its answers beside PostgreSQL's, and its cancellation, stack and memory."""

import re
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import psycopg
import pytest

import swathe
from postgres.engines import Answer, Postgres, Swathe
from postgres.server import find_programs, running_server

ENGINES = ["auto", "jit", "reference"]
SCRIPTS = ["sql_functions.sql", "plpgsql_functions.sql"]
#: The errors whose messages the scripts' own functions write.
OWN_MESSAGES = {"P0001", "P0002", "P0004", "U0001", "23505"}


def statements_of(script: str) -> list[str]:
    text = (Path(__file__).parent / "postgres" / script).read_text()
    return re.findall(r"^[!A-Z].*(?:\n .*)*", text, re.MULTILINE)


def answer_of(engine: Postgres | Swathe, statement: str) -> Answer:
    sql = statement.removeprefix("! ")
    if sql.startswith("SELECT"):
        answer = engine.ask(sql)
        return replace(answer, values=tuple(sorted(answer.values, key=repr)))
    try:
        engine.execute(sql)
    except (psycopg.Error, swathe.Error) as error:
        return Answer(sqlstate=error.sqlstate or "", message=str(error))
    return Answer()


@pytest.fixture(scope="module")
def expected() -> Iterator[dict[str, list[Answer]]]:
    programs = find_programs() or pytest.skip("Debian's postgresql package is not installed")
    answers = {}
    with running_server(programs) as server:
        postgres = Postgres(server)
        for script in SCRIPTS:
            answers[script] = [answer_of(postgres, each) for each in statements_of(script)]
            postgres.execute("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
    yield answers


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("script", SCRIPTS)
def test_answers_are_those_of_postgresql(
    expected: dict[str, list[Answer]], script: str, engine: str
) -> None:
    problems = []
    with swathe.connect(engine=engine, statement_timeout="60s") as con:
        for statement, theirs in zip(statements_of(script), expected[script], strict=True):
            ours = answer_of(Swathe(con), statement)
            message = re.sub(r" \(line \d.*", "", ours.message, flags=re.DOTALL)
            if (
                not ours.same_as(theirs)
                or statement.startswith("!") != bool(theirs.sqlstate)
                or (theirs.sqlstate in OWN_MESSAGES and message != theirs.message)
            ):
                problems.append(f"{statement}\n  swathe      {ours}\n  PostgreSQL  {theirs}")
    if problems:
        pytest.fail("\n".join(problems), pytrace=False)


@pytest.fixture(params=ENGINES)
def con(request: pytest.FixtureRequest) -> Iterator[swathe.Connection]:
    with swathe.connect(engine=request.param, threads=2, statement_timeout="60s") as connection:
        yield connection


def define(con: swathe.Connection, signature: str, body: str) -> None:
    con.execute(f"CREATE FUNCTION {signature} LANGUAGE plpgsql AS $$ {body} $$")


def value_of(con: swathe.Connection, query: str) -> object:
    [(value,)] = con.execute(query).fetchall()
    return value


def error_of(con: swathe.Connection, query: str) -> swathe.Error:
    with pytest.raises(swathe.Error) as caught:
        con.execute(query).fetchall()
    return caught.value


ENDLESS = {
    "empty": "BEGIN LOOP END LOOP; END",
    "text": "DECLARE s text := 'a'; BEGIN LOOP s := md5(s); END LOOP; END",
    "handled": "BEGIN LOOP BEGIN LOOP END LOOP; EXCEPTION WHEN OTHERS THEN END; END LOOP; END",
    "recursive": "BEGIN IF n > 60 THEN RETURN 0; END IF; RETURN f(n + 1) + f(n + 1); END",
}


@pytest.mark.parametrize("shape", ENDLESS)
def test_timeout_stops_a_call(con: swathe.Connection, shape: str) -> None:
    define(con, "f(n int) RETURNS int", ENDLESS[shape])
    con.execute("SET statement_timeout = '100ms'")
    assert error_of(con, "SELECT TRY(f(1))").sqlstate == "57014"


def test_interrupt_stops_all_workers(con: swathe.Connection) -> None:
    define(con, "f(n bigint) RETURNS int", ENDLESS["empty"])
    with ThreadPoolExecutor() as pool:
        running = pool.submit(error_of, con, "SELECT sum(f(i)) FROM range(300000) r(i)")
        while not running.done():
            with suppress(TimeoutError):
                running.exception(timeout=0.1)
            con.interrupt()
    assert "interrupted" in str(running.result())


def test_an_error_stops_the_other_workers(con: swathe.Connection) -> None:
    body = "BEGIN WHILE n >= 90000 LOOP END LOOP; ASSERT n <> 5000; RETURN 1; END"
    define(con, "f(n bigint) RETURNS int", body)
    assert error_of(con, "SELECT sum(f(i)) FROM range(300000) r(i)").sqlstate == "P0004"


@pytest.mark.parametrize(
    "query",
    [
        "SELECT count(*) FROM t WHERE s <> 'bad' AND f(s) = 1",
        "SELECT count(*) FROM t JOIN good ON t.k = good.k WHERE f(s) = 1",
        "SELECT count(*) FROM t JOIN good ON t.k = good.k JOIN good g ON g.k = t.k WHERE f(s) = 1",
        "SELECT count(*) FROM t WHERE k IN (SELECT k FROM good) AND f(s) = 1",
        "SELECT count(*) FROM (SELECT s FROM t WHERE k = 0) WHERE f(s) = 1",
        "SELECT count(*) FROM (SELECT s FROM t ORDER BY k LIMIT 2500) WHERE f(s) = 1",
        "SELECT count(CASE WHEN k = 0 THEN f(s) WHEN k = 7 THEN f('bad') END) FROM t",
        "SELECT count(*) FROM t WHERE k = 1 OR f(s) = 2",
        "SELECT count(f(s)) FILTER (WHERE k = 0) FROM t",
        "SELECT n FROM (SELECT s, count(*) n FROM t GROUP BY s HAVING max(k) = 0) WHERE f(s) = 1",
        "SELECT count(*) FROM t WHERE k = 0 AND EXISTS (SELECT FROM good WHERE good.k < f(t.s))",
    ],
)
def test_a_loop_never_meets_a_row_that_does_not_reach_it(
    con: swathe.Connection, query: str
) -> None:
    body = "BEGIN WHILE s IS DISTINCT FROM 'good' LOOP END LOOP; RETURN 1; END"
    define(con, "f(s text) RETURNS int", body)
    con.execute(
        "CREATE TABLE t AS SELECT i % 2 k, if(i % 2 = 0, 'good', 'bad') s FROM range(5000) r(i)"
    )
    con.execute("CREATE TABLE good AS SELECT 0 AS k; SET statement_timeout = '10s'")
    assert value_of(con, query) == 2500


def test_try_loses_only_the_rows_that_raise(con: swathe.Connection) -> None:
    body = (
        "BEGIN IF n % 3 = 0 THEN RAISE unique_violation; END IF; RETURN TRY(6 / (n % 3 - 1)); END"
    )
    define(con, "f(n bigint) RETURNS int", body)
    assert value_of(con, "SELECT sum(TRY(f(i))) FROM range(3000) r(i)") == 6000


def test_a_volatile_function_runs_for_each_row(con: swathe.Connection) -> None:
    define(con, "g() RETURNS float8", "BEGIN RETURN random(); END")
    define(con, "f() RETURNS float8", "BEGIN FOR i IN 1..2 LOOP END LOOP; RETURN g(); END")
    assert value_of(con, "SELECT count(DISTINCT f()) + count(DISTINCT g()) FROM range(100)") == 200


def on_small_stack(work: Callable[[], object]) -> object:
    before = threading.stack_size(256 * 1024)
    try:
        with ThreadPoolExecutor() as pool:
            return pool.submit(work).result()
    finally:
        threading.stack_size(before)


@pytest.mark.unsanitized  # Frames are larger, so the stack runs out before the limit.
def test_recursion_has_a_limit(con: swathe.Connection) -> None:
    define(
        con,
        "f(n int) RETURNS int",
        "BEGIN IF n = 1 THEN RETURN 1; END IF; RETURN f(n - 1) + 1; END",
    )
    assert on_small_stack(lambda: error_of(con, "SELECT f(0)").sqlstate) == "54001"
    assert on_small_stack(lambda: value_of(con, "SELECT f(20)")) == 20
    assert value_of(con, "SELECT f(2000)") == 2000
    assert error_of(con, "SELECT f(2001)").sqlstate == "54001"


def test_deep_bodies_are_refused(con: swathe.Connection) -> None:
    with pytest.raises(swathe.Error) as caught:
        define(con, "f() RETURNS int", "BEGIN " * 5000 + "END; " * 5000)
    assert caught.value.sqlstate == "54001"


def test_text_in_a_long_loop_takes_bounded_memory(con: swathe.Connection) -> None:
    body = """DECLARE s text := repeat('ab', 5000);
        BEGIN FOR i IN 1..20000 LOOP s := substr(s, 2) || left(s, 1); END LOOP; RETURN s; END"""
    define(con, "f() RETURNS text", body)
    define(con, "g() RETURNS text", "DECLARE s text := 'a'; BEGIN LOOP s := s || s; END LOOP; END")
    con.execute("SET memory_limit = '32MB'")
    assert value_of(con, "SELECT f()") == "ab" * 5000
    assert error_of(con, "SELECT g()").sqlstate == "53200"


def test_a_long_call_ends_up_compiled() -> None:
    """Here and in the next test, interpreting would take several times the timeout."""
    body = """DECLARE s bigint := 0;
        BEGIN FOR i IN 1..n LOOP s := s + i; END LOOP; RETURN s; END"""
    with swathe.connect(statement_timeout="30s") as con:
        define(con, "f(n int) RETURNS bigint", body)
        assert value_of(con, "SELECT f(400000000)") == 400_000_000 * 400_000_001 // 2


def test_the_size_of_an_expression_does_not_keep_it_interpreted() -> None:
    terms = " + ".join(f"i % {divisor}::bigint" for divisor in [2, 4, 5, 8, 10] * 8)
    body = f"""DECLARE s bigint := 0;
        BEGIN FOR i IN 1..n LOOP s := s + {terms}; END LOOP; RETURN s; END"""
    with swathe.connect(statement_timeout="30s") as con:
        define(con, "f(n int) RETURNS bigint", body)
        assert value_of(con, "SELECT f(20000000)") == 20_000_000 * 8 * (1 + 3 + 4 + 7 + 9) // 2


def test_a_replaced_function_is_not_served_from_a_cache(con: swathe.Connection) -> None:
    con.execute("CREATE TABLE t AS SELECT 2000 AS n")
    for factor in (2, 3, 2_000_000):
        con.execute(
            f"""CREATE OR REPLACE FUNCTION f(n int) RETURNS bigint LANGUAGE plpgsql AS $$
            DECLARE s bigint := 0;
            BEGIN FOR i IN 1..n LOOP s := s + {factor}; END LOOP; RETURN s; END $$"""
        )
        for _ in range(3):
            assert value_of(con, "SELECT f(n) FROM t") == 2000 * factor


def test_errors_say_where(con: swathe.Connection) -> None:
    create = (
        "CREATE FUNCTION f(n int) RETURNS int LANGUAGE plpgsql AS $$\nBEGIN\n  RETURN {};\nEND $$"
    )
    assert "(line 3, column 14)" in str(error_of(con, create.format("n + * 2")))
    con.execute(create.format("1 / n"))
    text = str(error_of(con, "SELECT 1, f(0)"))
    assert "(line 1, column 11)" in text
    assert "in function f, line 3" in text


@pytest.mark.parametrize(
    "rest",
    [
        "(OUT a int) RETURN 1",
        "() RETURNS SETOF int RETURN 1",
        "() RETURNS int LANGUAGE sql AS 'SELECT 1; SELECT 2'",
        "() RETURNS int LANGUAGE plpgsql AS 'BEGIN RETURN (SELECT 1); END'",
        "(a int) RETURNS int LANGUAGE plpgsql AS 'BEGIN SELECT 1 INTO a; END'",
        "(a int[]) RETURNS int LANGUAGE plpgsql AS 'BEGIN a[1] := 1; END'",
        "() RETURNS int LANGUAGE plpgsql AS 'BEGIN FOR r IN SELECT 1 LOOP END LOOP; END'",
    ],
)
def test_what_is_missing_is_refused_at_once(rest: str) -> None:
    with swathe.connect() as con:
        assert error_of(con, f"CREATE FUNCTION f{rest}").sqlstate == "0A000"


def test_a_body_with_a_word_missing_gets_a_proper_error() -> None:
    creates = [each for each in statements_of(SCRIPTS[1]) if re.match(r"CREATE F.*\$\$", each)]
    states = set()
    with swathe.connect(engine="vector") as con:
        for create in creates:
            head, body, _ = create.split("$$")
            words = body.split()
            for i in range(len(words)):
                damaged = " ".join(words[:i] + words[i + 1 :])
                try:
                    con.execute(f"BEGIN; {head} $$ {damaged} $$")
                except swathe.Error as error:
                    states.add(error.sqlstate)
                con.execute("ROLLBACK")
    assert "42601" in states
    assert "XX000" not in states


def test_inlining_that_doubles_at_each_step_is_refused() -> None:
    with swathe.connect() as con:
        for i in range(41):
            con.execute(f"CREATE FUNCTION f{i}(a int) RETURNS int RETURN a")
        for i in range(40):
            body = f"f{i + 1}(a) + f{i + 1}(a)"
            con.execute(f"CREATE OR REPLACE FUNCTION f{i}(a int) RETURNS int RETURN {body}")
        assert value_of(con, "SELECT f30(1)") == 1024
        assert error_of(con, "SELECT f0(1)").sqlstate == "54001"
