"""Chooses the cases that are worth their time under a sanitizer.

A sanitizer judges the code that runs, and most cases of a test run the same code with other values.
So a few of each test's cases are enough, and no value need meet every value of another parameter.
"""

import zlib
from collections import Counter
from collections.abc import Iterable, Iterator

import pytest

CASES_OF_A_TEST = 3

# Each of their files or queries reaches code of its own, so their cases are not counted.
BROAD = {"test_sql_files", "test_tpch"}

# These spend their time in other programs, or on making data.
LEFT_OUT = {
    "test_bench",
    "test_clickbench",
    "test_postgres",
    "test_profile_page",
    "test_ptxas",
    "test_tpcds",
}

# These have several morsels, connections or threads at once. The others have little to race with.
THREADED = {
    "test_cancellation",
    "test_concurrency",
    "test_copy_to",
    "test_csv_rows",
    "test_grouping",
    "test_grouping_spills",
    "test_jit",
    "test_joins",
    "test_python_functions",
    "test_sort",
    "test_sorted_joins",
    "test_spilled_joins",
    "test_spilled_sorts",
    "test_streaming",
    "test_tpch",
    "test_transactions",
    "test_windows",
    "test_writes",
}


def few_of_each_test(items: Iterable[pytest.Item]) -> Iterator[pytest.Item]:
    """Each case has a value that no earlier one had, or the default mode, which users run."""
    seen: set[tuple[str, str, int]] = set()
    counts: Counter[str] = Counter()
    # The order is random, but the same every time.
    for item in sorted(items, key=lambda each: zlib.crc32(each.nodeid.encode())):
        test = item.nodeid.partition("[")[0]
        if counts[test] == CASES_OF_A_TEST and item.path.stem not in BROAD:
            continue
        parameters = item.callspec.params if hasattr(item, "callspec") else {"": None}
        values = {(test, name, id(value)) for name, value in parameters.items()}
        if not values <= seen or parameters.get("mode") == "default":
            seen |= values
            counts[test] += 1
            yield item


def sample(items: list[pytest.Item], sanitizer: str) -> set[pytest.Item]:
    files = THREADED if sanitizer == "tsan" else {item.path.stem for item in items} - LEFT_OUT
    return set(few_of_each_test(item for item in items if item.path.stem in files))
