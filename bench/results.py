"""The file results.json, which holds every time that a run has measured."""

import json
import os
import platform
import re
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path

import psutil

from .measure import Measurement


@dataclass(frozen=True)
class SuiteResults:
    label: str
    size: str
    runs: list[Measurement]


def describe_machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    cores = len(os.sched_getaffinity(0))
    memory = psutil.virtual_memory().total / 2**30
    return f"{model[1] if model else platform.machine()}, {cores} cores, {memory:.0f} GiB"


def write_results(folder: Path, command: str, suites: dict[str, SuiteResults]) -> None:
    results = {
        "command": command,
        "machine": describe_machine(),
        "suites": {name: asdict(suite) for name, suite in suites.items()},
    }
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "results.json").write_text(json.dumps(results, indent=1))


def read_results(paths: Iterable[Path]) -> tuple[str, dict[str, list[Measurement]]]:
    """The machines, and each suite's runs by its label. A later file's run replaces its like."""
    machines: set[str] = set()
    suites: dict[str, dict[tuple[str, str, int], Measurement]] = {}
    for path in paths:
        results = json.loads(path.read_text())
        machines.add(results["machine"])
        for suite in results["suites"].values():
            for run in map(Measurement.from_json, suite["runs"]):
                suites.setdefault(suite["label"], {})[run.engine, run.source, run.threads] = run
    return "; ".join(sorted(machines)), {name: list(runs.values()) for name, runs in suites.items()}
