"""A PostgreSQL server of the test's own, in a temporary folder and with no TCP port."""

import os
import pwd
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psycopg

SETTINGS = {
    "listen_addresses": "''",
    "fsync": "off",
    "jit": "off",
    "autovacuum": "off",
    "shared_buffers": "16MB",
    "dynamic_shared_memory_type": "mmap",
    "log_min_messages": "fatal",
    "statement_timeout": "10s",
    "timezone": "UTC",
    "datestyle": "iso",
}


def find_programs() -> Path | None:
    """The folder of the newest server that Debian's packages have installed."""
    folders = [each.parent for each in Path("/usr/lib/postgresql").glob("*/bin/initdb")]
    return max(folders, key=lambda folder: float(folder.parent.name), default=None)


@contextmanager
def running_server(programs: Path) -> Iterator[psycopg.Connection]:
    """Only the folder's owner can reach the socket. PostgreSQL will not run as root."""
    with tempfile.TemporaryDirectory(prefix="swathe-postgres-") as name:
        folder, data = Path(name), Path(name, "data")
        account = pwd.getpwnam("nobody") if os.geteuid() == 0 else None
        if account:
            shutil.chown(folder, account.pw_uid, account.pw_gid)

        def run(program: str, *arguments: str) -> None:
            done = subprocess.run(
                [programs / program, "-D", data, *arguments],
                cwd=folder,
                env={"PATH": os.defpath},
                user=account and account.pw_uid,
                group=account and account.pw_gid,
                extra_groups=account and [],
                capture_output=True,
                text=True,
            )
            if done.returncode != 0:
                raise RuntimeError(f"{program} failed:\n{done.stdout}{done.stderr}")

        # This locale orders text bytewise, and knows the letters of all scripts.
        run("initdb", "--no-sync", "--auth=trust", "--username=tester", "--locale=C.UTF-8")
        settings = SETTINGS | {"unix_socket_directories": f"'{folder}'", "port": "5432"}
        (data / "postgresql.conf").write_text("".join(f"{k} = {v}\n" for k, v in settings.items()))
        run("pg_ctl", "start", "--wait", f"--log={folder}/log")
        try:
            with psycopg.connect(
                host=name,
                hostaddr="",
                port=5432,
                user="tester",
                dbname="postgres",
                client_encoding="utf8",
                autocommit=True,
            ) as connection:
                yield connection
        finally:
            run("pg_ctl", "stop", "--wait", "--mode=immediate")
