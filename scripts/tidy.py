"""Runs clang-tidy on the sources of a finished build that are new or have changed.

A source counts as unchanged if it has passed before with the same text, headers, flags and checks.
Passes are remembered in the user's cache folder, so that all checkouts share them.
"""

import argparse
import hashlib
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BUILD = ROOT / "build" / "release"
PASSES = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "swathe" / "tidy"
TIDY = "clang-tidy-19"


def output_of(*command: str) -> str:
    return subprocess.run(command, cwd=BUILD, check=True, capture_output=True, text=True).stdout


@cache
def digest_of(path: Path) -> str:
    return hashlib.sha256(path.read_bytes().replace(bytes(ROOT), b"")).hexdigest()


def is_ours(path: Path) -> bool:
    return path.is_relative_to(ROOT) and not path.is_relative_to(ROOT / ".venv")


def fingerprint(command: str) -> str:
    """Covers a compile command, and all of the project's files that it read."""
    words = command.split()
    listing = output_of("ninja", "-t", "deps", words[words.index("-o") + 1]).splitlines()
    inputs = [Path(os.path.normpath(BUILD / line.strip())) for line in listing[1:] if line]
    if not inputs:
        sys.exit(f"Build every target first. {listing[0]}")
    parts = [digest_of(path) for path in [ROOT / ".clang-tidy", *inputs] if is_ours(path)]
    parts += [TIDY, command.replace(str(ROOT), "")]
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()


def check(source: str, record: Path) -> bool:
    run = subprocess.run([TIDY, "-p", BUILD, "--quiet", source], capture_output=True, text=True)
    if run.returncode == 0:
        record.touch()
    else:
        print(run.stdout or run.stderr, flush=True)
    return run.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("paths", nargs="*", type=Path, default=[ROOT], help="files or folders")
    args = parser.parse_args()

    records = {}
    for entry in json.loads((BUILD / "compile_commands.json").read_text()):
        source = Path(entry["file"])
        wanted = any(source.is_relative_to(path.resolve()) for path in args.paths)
        if wanted and is_ours(source) and not source.is_relative_to(BUILD):
            records[entry["file"]] = PASSES / fingerprint(entry["command"])
    pending = {source: record for source, record in records.items() if not record.exists()}

    PASSES.mkdir(parents=True, exist_ok=True)
    print(f"clang-tidy: checking {len(pending)} of {len(records)} files", flush=True)
    with ThreadPoolExecutor(args.jobs) as pool:
        passed = list(pool.map(check, pending, pending.values()))
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
