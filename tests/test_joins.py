"""Large joins beside DuckDB, of each kind and through each kind of table."""

import pytest

import swathe
from key_shapes import ROWS, assert_same_rows, keys, load

CONDITIONS = [
    *(
        f"l.{name} = r.{name}"
        for name in ["id", "gapped", "runs", "shuffled", "many", "sparse", "huge", "ratio", "name"]
    ),
    "l.many = r.gapped",
    "l.runs = r.runs AND l.few = r.few",
    "l.many = r.many AND l.colour IS NOT DISTINCT FROM r.colour",
    "l.drifting = r.drifting AND l.amount < r.amount",
]


# With the optimizer off, the sides stay as written. With it on, the smaller one is built.
@pytest.fixture(scope="module", params=["tables", "parquet", "hashed", "as_written"])
def engines(request, tmp_path_factory):
    direct = "off" if request.param == "hashed" else "on"
    optimizer = "off" if request.param == "as_written" else "on"
    with swathe.connect(threads=3, direct_addressing=direct, optimizer=optimizer) as con:
        folder = tmp_path_factory.mktemp("keys")
        yield con, load(con, request.param, folder, l=keys(120_000, 2), r=keys(ROWS, 1))


@pytest.mark.parametrize("condition", CONDITIONS)
def test_pairs(engines, condition):
    for kind in ["INNER", "LEFT", "RIGHT", "FULL"]:
        assert_same_rows(
            *engines,
            f"""SELECT count(*) AS n, count(l.id) AS a, count(r.id) AS b, max(l.name) AS c,
                       sum(coalesce(l.id, 1) * coalesce(r.id, 2)) AS d, count(r.colour) AS e
                FROM l {kind} JOIN r ON {condition}""",
        )


@pytest.mark.parametrize("condition", CONDITIONS)
def test_existence(engines, condition):
    for outer, inner in ["lr", "rl"]:
        exists = f"EXISTS (SELECT 1 FROM {inner} WHERE {condition})"
        for predicate in [exists, f"NOT {exists}", f"few = 0 OR {exists}"]:
            sql = f"SELECT count(*) AS n, sum(id) AS s FROM {outer} WHERE {predicate}"
            assert_same_rows(*engines, sql)


@pytest.mark.parametrize("key", ["many", "sparse", "name"])
@pytest.mark.parametrize("rows", ["TRUE", "{} IS NOT NULL", "id < 0"])
def test_in_with_nulls(engines, key, rows):
    test = f"{key} IN (SELECT {key} FROM r WHERE {rows.format(key)})"
    assert_same_rows(*engines, f"SELECT {test} AS found, count(*) AS n FROM l GROUP BY 1")


@pytest.mark.parametrize("key", ["id", "many", "sparse"])
@pytest.mark.parametrize("period", [2, 50, 20_000])
def test_sideways_filters(engines, key, period):
    assert_same_rows(
        *engines,
        f"""SELECT l.id, total FROM l
            JOIN (SELECT {key}, sum(amount) AS total FROM r GROUP BY 1) g USING ({key})
            WHERE l.shuffled % {period} = 0""",
    )
