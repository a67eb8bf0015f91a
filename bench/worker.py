"""An engine in a process of its own, which can be measured, and ended if it overruns."""

import multiprocessing
import os
import re
import signal
import tempfile
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import psutil

from .answers import Row
from .engines import ENGINES, Engine, Setup


class QueryFailed(Exception):
    """The engine reported an error, and can go on."""


class WorkerLost(Exception):
    """The process died, or was stopped at a limit."""


def _load(engine: Engine, files: Mapping[str, Path]) -> float:
    for path in files.values():
        engine.learn_names(path)
    start = time.perf_counter()
    for table, path in files.items():
        engine.load(table, path)
    return time.perf_counter() - start


def _timed(engine: Engine, sql: str) -> tuple[float, Any]:
    sql = engine.respell(sql)
    start = time.perf_counter()
    result = engine.run(sql)
    return time.perf_counter() - start, result


def _run(engine: Engine, sql: str) -> tuple[float, list[Row]]:
    seconds, result = _timed(engine, sql)
    return seconds, engine.rows(result)


def _time(engine: Engine, sql: str) -> float:
    return _timed(engine, sql)[0]


def _execute(engine: Engine, statements: list[str]) -> float:
    start = time.perf_counter()
    for sql in statements:
        engine.execute(sql)
    return time.perf_counter() - start


def _version(engine: Engine) -> str:
    return engine.version()


def _serve(pipe: Connection, setup: Setup, scratch: Path) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent ends this process.
    # Whatever its settings mean, no engine can use more cores than it has been given threads.
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: setup.threads])
    os.chdir(scratch)
    engine = None
    while True:
        task, arguments = pipe.recv()
        try:
            engine = engine or ENGINES[setup.engine](setup, scratch)
            pipe.send(task(engine, *arguments))
        except Exception as error:  # Each engine has its own classes.
            pipe.send(QueryFailed(f"{type(error).__name__}: {error}".splitlines()[0][:200]))


class Worker:
    """The engine starts with the first request."""

    def __init__(self, setup: Setup, scratch_parent: Path) -> None:
        self._memory_limit = psutil.virtual_memory().available * 0.9
        self._scratch = tempfile.TemporaryDirectory(dir=scratch_parent)
        context = multiprocessing.get_context("spawn")
        self._pipe, theirs = context.Pipe()
        arguments = (theirs, setup, Path(self._scratch.name))
        self._process = context.Process(target=_serve, args=arguments, daemon=True)
        self._process.start()
        theirs.close()

    def version(self) -> str:
        return str(self._ask(_version))

    def load(self, files: Mapping[str, Path]) -> float:
        return float(self._ask(_load, files))

    def run(self, sql: str, time_limit: float) -> tuple[float, list[Row]]:
        seconds, rows = self._ask(_run, sql, time_limit=time_limit)
        return seconds, rows

    def time(self, sql: str, time_limit: float) -> float:
        return float(self._ask(_time, sql, time_limit=time_limit))

    def execute(self, statements: list[str]) -> float:
        return float(self._ask(_execute, statements))

    def resident_memory(self) -> int:
        return self._memory("VmRSS")

    def peak_memory(self) -> int:
        return self._memory("VmHWM")

    def close(self) -> None:
        for process in self._processes():
            with suppress(psutil.NoSuchProcess):
                process.kill()
        self._process.join()
        self._scratch.cleanup()

    def _processes(self) -> list[psutil.Process]:
        """With any server that the engine has started."""
        if not self._process.is_alive():
            return []
        root = psutil.Process(self._process.pid)
        return [root, *root.children(recursive=True)]

    def _memory(self, field: str) -> int:
        total = 0
        for process in self._processes():
            with suppress(OSError):
                status = Path(f"/proc/{process.pid}/status").read_text()
                total += sum(map(int, re.findall(rf"{field}:\s*(\d+) kB", status))) * 1024
        return total

    def _ask(self, task: Callable[..., Any], *arguments: Any, time_limit: float = 86400) -> Any:
        deadline = time.monotonic() + time_limit
        try:
            self._pipe.send((task, arguments))
            while not self._pipe.poll(min(0.5, time_limit)):
                if time.monotonic() > deadline:
                    raise WorkerLost(f"took longer than {time_limit:g} s")
                if self.resident_memory() > self._memory_limit:
                    raise WorkerLost("ran out of memory")
            reply = self._pipe.recv()
        except (EOFError, ConnectionError):
            self._process.join()
            raise WorkerLost(f"crashed with status {self._process.exitcode}") from None
        if isinstance(reply, QueryFailed):
            raise reply
        return reply
