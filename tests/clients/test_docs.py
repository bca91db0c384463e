"""Runs the manual's Python and JavaScript."""

import re
import subprocess
import sys

import pytest
from redis import Redis

from extract import EXAMPLES

INTERPRETERS = {".py": [sys.executable, "-"], ".mjs": ["node", "--input-type=module"]}
WITH_OWN_TESTS = {"database.py"}


def run(name: str, port: int) -> subprocess.CompletedProcess[str]:
    """Runs it on the test's own server, in place of the usual port."""
    path = EXAMPLES / name
    assert "6379" in path.read_text(), "an example names its port"
    code, command = path.read_text().replace("6379", str(port)), INTERPRETERS[path.suffix]
    return subprocess.run(command, input=code, cwd=EXAMPLES, capture_output=True, text=True)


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
