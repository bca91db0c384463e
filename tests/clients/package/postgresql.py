"""A throwaway PostgreSQL on loopback."""

import os
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import servers


@contextmanager
def server() -> Iterator[str]:
    """Gives the URL."""
    programs, port = Path(os.environ["POSTGRESQL"]), str(servers.free_port())
    user = "nobody" if os.geteuid() == 0 else None  # It refuses to run as root.
    with tempfile.TemporaryDirectory() as data:
        if user:
            shutil.chown(data, user)
        create = [f"{programs}/initdb", "--no-sync", "--no-locale", "-EUTF8", "-Atrust", "-Utest"]
        subprocess.check_output([*create, data], user=user, cwd=data)
        start = [f"{programs}/postgres", "-D", data, "-h", servers.HOST, "-p", port, "-k", ""]
        with subprocess.Popen([*start, "--log_min_messages=fatal"], user=user, cwd=data) as process:
            try:
                url = f"postgresql://test@{servers.HOST}:{port}/postgres"
                is_ready = [f"{programs}/pg_isready", "--quiet", "--dbname", url]
                servers.wait_until(lambda: subprocess.call(is_ready) == 0, "PostgreSQL")
                yield url
            finally:
                process.send_signal(signal.SIGQUIT)
