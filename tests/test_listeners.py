from collections.abc import Iterator

import pytest

import swathe

QUERY = """
    SELECT sum(CASE WHEN i % 4 <> 0 AND 100 / (i % 4) > 40 THEN 1 END)
    FROM generate_series(1, 1000) AS g(i)
"""

Events = dict[str, dict[str, swathe.ExprStats]]


@pytest.fixture
def events() -> Iterator[Events]:
    heard: Events = {}
    assert swathe.register_expr_set_listener(heard.__setitem__)
    assert not swathe.register_expr_set_listener(heard.__setitem__)
    yield heard
    assert swathe.unregister_expr_set_listener(heard.__setitem__)
    assert not swathe.unregister_expr_set_listener(heard.__setitem__)


def rows_of(events: Events, name: str) -> int:
    return sum(stats[name].rows for stats in events.values() if name in stats)


def test_a_query_reaches_the_listener(events: Events, con: swathe.Connection) -> None:
    assert con.execute(QUERY).fetchall() == [(500,)]
    assert [rows_of(events, name) for name in ("CASE", "AND", "divide")] == [1000, 1000, 750]


def test_a_failing_listener_is_logged(
    events: Events, con: swathe.Connection, caplog: pytest.LogCaptureFixture
) -> None:
    def broken(uuid: str, stats: object) -> None:
        raise ValueError("broken listener")

    swathe.register_expr_set_listener(broken)
    try:
        assert con.execute(QUERY).fetchall() == [(500,)]
    finally:
        swathe.unregister_expr_set_listener(broken)
    assert "broken listener" in caplog.text
    assert rows_of(events, "divide") == 750


def test_a_failed_query_keeps_its_error(events: Events, con: swathe.Connection) -> None:
    with pytest.raises(swathe.DataError, match="division by zero"):
        con.execute("SELECT sum(1 / (i % 4)) FROM generate_series(1, 9) AS g(i)").fetchall()
    assert rows_of(events, "mod") >= 9
