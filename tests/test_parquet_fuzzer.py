"""A short run of libFuzzer on the Parquet decoders."""

import itertools

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from fuzzers.run import run_fuzzer
from tables import every_type

NESTED = {
    "list": [[1, None, 3], None, []] * 30,
    "lists": [[["a"], None, []], [], None] * 30,
    "struct": [{"a": 1, "b": [{"c": 0.5}, None]}, None, {"a": None, "b": None}] * 30,
}


@pytest.mark.unsanitized
def test_decoders_survive_any_bytes(tmp_path):
    seeds = tmp_path / "seeds"
    seeds.mkdir()
    flat = every_type(rows=90), every_type(nulls=0, rows=90)
    tables = [t.select([name]) for t in flat for name in "flag few u64 d9 d25 word prose".split()]
    tables += [pa.table({name: values}) for name, values in NESTED.items()]
    layouts = itertools.product(tables, ["none", "snappy"], ["1.0", "2.0"], [False, True])
    for i, (table, codec, version, dictionary) in enumerate(layouts):
        options = {"data_page_version": version, "use_dictionary": dictionary}
        pages = {"data_page_size": 1, "write_batch_size": 50, "store_schema": False}
        pq.write_table(table, seeds / str(i), compression=codec, **options, **pages)
    run_fuzzer("parquet", seeds, runs=10_000)
