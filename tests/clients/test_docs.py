"""Runs the code in docs/clients.md, docs/python.md and docs/recipes.md."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
from redis import Redis, RedisCluster

import servers
from examples.sharded import ShardedFilter
from extract import EXAMPLES

INTERPRETERS = {".py": sys.executable, ".mjs": "node", ".sh": "bash"}
WITH_OWN_TESTS = {"database.py", "sharded.py", "load.sh"}


def run(name: str, port: int, *args: str | Path) -> subprocess.CompletedProcess[str]:
    path = EXAMPLES / name
    command = [INTERPRETERS[path.suffix], path, *args]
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


def test_sharded_filter() -> None:
    with servers.cluster() as ports, RedisCluster(servers.HOST, ports[0]) as cluster:
        check_output("sharded.py", ports[0])
        assert all(int(servers.cli(port, "DBSIZE")) > 10 for port in ports)
        # Another process added these, so finding them shows that the hash is stable.
        seen = ShardedFilter(cluster, "seen", shards=64)
        assert all(seen.exists([f"user:{n}" for n in range(10_000)]))
        assert sum(seen.exists([f"other:{n}" for n in range(10_000)])) <= 10


def test_parallel_build_misses_nothing(port: int, client: Redis) -> None:
    check_output("parallel.py", port)
    ids = "\n".join(f"id:{n}" for n in range(200_000))
    assert client.execute_command("BF.BULKEXISTS", "{ids}", "LINES", ids) == 200_000


@pytest.fixture
def urls(tmp_path: Path) -> Path:
    """Four parts' worth, with no last newline."""
    path = tmp_path / "my urls.txt"
    path.write_text("\n".join(f"/some/page/{n:08}" for n in range(200_000)))
    return path


def test_load(port: int, urls: Path) -> None:
    result = run("load.sh", port, "urls", urls)
    assert result.returncode == 0, result.stderr
    assert re.findall(r"part 0*(\d) of about 4", result.stdout) == ["1", "2", "3", "4"]
    found = servers.cli(port, "-x", "BF.BULKEXISTS", "urls", "LINES", stdin=urls.read_bytes())
    assert int(found) == 200_000
    assert run("load.sh", port, "urls", urls).stdout.count(": 0 new") == 4


def test_load_stops_on_an_error(port: int, urls: Path) -> None:
    servers.cli(port, "BF.RESERVE", "urls", "0.001", "60000", "NONSCALING")
    result = run("load.sh", port, "urls", urls)
    assert result.returncode != 0
    assert "filter is full" in result.stderr
    assert re.findall(r"stopped at part 0*(\d)", result.stderr) == ["2"]
    assert "done" not in result.stdout


def test_load_stops_on_text_that_is_not_utf8(port: int, urls: Path) -> None:
    urls.write_bytes(b"caf\xe9\n" + urls.read_bytes())
    result = run("load.sh", port, "urls", urls)
    assert result.returncode != 0
    assert "UTF-8" in result.stderr
    assert int(servers.cli(port, "BF.CARD", "urls")) == 0
