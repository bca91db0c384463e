"""Runs the code in docs/clients.md, docs/python.md and docs/recipes.md."""

import re
import subprocess
import sys

import pytest
from redis import Redis

import servers
from extract import EXAMPLES

INTERPRETERS = {".py": sys.executable, ".mjs": "node"}
WITH_OWN_TESTS = {"database.py"}


def run(name: str, port: int) -> subprocess.CompletedProcess[str]:
    path = EXAMPLES / name
    command = [INTERPRETERS[path.suffix], str(path)]
    return subprocess.run(command, env=servers.environment(port), capture_output=True, text=True)


def check_output(name: str, port: int) -> None:
    promised = re.findall(
        r"(?:print|console\.log)\(.* (?:#|//) (.*)", (EXAMPLES / name).read_text()
    )
    result = run(name, port)
    assert result.returncode == 0, result.stderr
    assert result.stdout.splitlines() == promised


@pytest.mark.parametrize("name", sorted({p.name for p in EXAMPLES.glob("*.*")} - WITH_OWN_TESTS))
def test_prints_what_its_comments_say(name: str, port: int) -> None:
    check_output(name, port)


def test_parallel_build_misses_nothing(port: int, client: Redis) -> None:
    check_output("parallel.py", port)
    ids = "\n".join(f"id:{n}" for n in range(200_000))
    assert client.execute_command("BF.BULKEXISTS", "{ids}", "LINES", ids) == 200_000
