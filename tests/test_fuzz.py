"""A few fixed seeds of the differential fuzzers. `make fuzz` runs others, for longer."""

from pathlib import Path

import pytest

from fuzz.oracle import GENERATORS, Report, fuzz


@pytest.mark.parametrize("generator", GENERATORS)
def test_engine_agrees_with_reference(generator: str, tmp_path: Path) -> None:
    report = Report()
    for seed in range(50):
        report.add(fuzz(generator, seed, tmp_path))
    if report.problems:
        pytest.fail("\n\n".join(report.problems), pytrace=False)
    # The comparison means little unless most cases run, and some of them fault.
    assert report.counts["succeeds"] > report.counts.total() / 2
    assert report.counts["fails"] > 0
    assert report.counts["invalid"] < report.counts.total() / 10
