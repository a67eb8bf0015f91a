"""Options and fixtures that all tests share."""

import os
from collections.abc import Iterator
from pathlib import Path

import pytest

import swathe
from bench.data import DATA
from sanitized import sample


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--tpch-scale", default="0.05", help="scale factor for test_tpch.py")
    parser.addoption("--tpcds-scale", default="0.05", help="scale factor for test_tpcds.py")
    parser.addoption("--gpu-scale", default="0.01", help="scale factor for test_gpu.py")
    parser.addoption("--clickbench-rows", default="50000", help="rows for test_clickbench.py")
    parser.addoption("--bench-data", type=Path, default=DATA, help="folder for generated data")
    parser.addoption("--sanitized", choices=["asan", "tsan"], help="the build's sanitizer")
    parser.addoption("--every-case", action="store_true", help="with --sanitized, not a sample")


@pytest.hookimpl(trylast=True)  # After -k has chosen.
def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    sanitizer = config.getoption("--sanitized")
    if not sanitizer:
        return
    os.environ.pop("LD_PRELOAD", None)  # Other programs, such as servers, run as they are.
    if not config.getoption("--every-case"):
        chosen = sample(items, sanitizer)
        config.hook.pytest_deselected(items=[item for item in items if item not in chosen])
        items[:] = [item for item in items if item in chosen]
    for item in items:
        if item.get_closest_marker("unsanitized"):
            item.add_marker(pytest.mark.skip(reason="a sanitizer changes what it tests"))


@pytest.fixture
def con() -> Iterator[swathe.Connection]:
    with swathe.connect() as connection:
        yield connection


@pytest.fixture(scope="session")
def shell() -> Path:
    """The swathe command from the same build as the module, unless SWATHE_SHELL names another."""
    return Path(os.environ.get("SWATHE_SHELL", Path(swathe.__file__).parents[2] / "swathe"))


@pytest.fixture(scope="session")
def corpus() -> Path:
    """The folder of outside test data that SWATHE_CORPUS names."""
    if not os.environ.get("SWATHE_CORPUS"):
        pytest.skip("SWATHE_CORPUS is not set")
    return Path(os.environ["SWATHE_CORPUS"])
