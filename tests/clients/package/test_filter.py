"""Creating, opening and filling filters, and the errors of each."""

import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

import ironbloom
import servers
from ironbloom.options import Options


def test_add_tells_what_was_new(users: ironbloom.Filter) -> None:
    assert [users.add("ada"), users.add("ada")] == [True, False]
    assert users.add_many(["ada", "grace"]) == [False, True]
    assert ("grace" in users, "alan" in users, users.count()) == (True, False, 2)


def test_a_mirror_follows_others_and_answers_alone(url: str, port: int) -> None:
    mirror = ironbloom.open(url, "users", max_lag=600)
    ironbloom.open(url, "users").add("ada")
    servers.wait_until(lambda: "ada" in mirror, "the mirror")
    with servers.stalled(port):
        assert mirror.is_mirrored
        assert mirror.contains_many(["ada", "alan"]) == [True, False]


def test_a_mirror_without_its_lease_raises(url: str, port: int) -> None:
    mirror = ironbloom.open(url, "users", max_lag=0.05, timeout=0.5)
    with servers.stalled(port):
        servers.wait_until(lambda: not mirror.is_mirrored, "the lease to end")
        assert mirror.try_contains("ada") is None
        assert mirror.try_contains_many(["ada"]) is None
        with pytest.raises(ironbloom.TimedOutError):
            _ = "ada" in mirror


def test_create_keeps_a_filter_unless_told_to_replace_it(url: str, port: int) -> None:
    users = ironbloom.open(url, "users")
    users.add("ada")
    assert not ironbloom.create(url, "users", capacity=10, error=0.01)
    assert "ada" in users
    assert ironbloom.create(url, "users", capacity=10, error=0.01, window=60, replace=True)
    assert "ada" not in users
    assert servers.cli(port, "BF.INFO", "users", "WINDOW").strip() == "60"


@pytest.mark.parametrize(
    ("options", "field", "expected"),
    [
        ({"layout": "redisbloom"}, "LAYOUT", "redisbloom"),
        ({"window": 60, "norenew": True}, "NORENEW", "1"),
        ({"expansion": 4}, "EXPANSION", "4"),
    ],
)
def test_create_and_fill_take_options(
    url: str, port: int, options: Options, field: str, expected: str
) -> None:
    ironbloom.create(url, "made", capacity=10, error=0.01, **options)
    ironbloom.open(url, "filled", confirmed=True).fill([1], capacity=10, error=0.01, **options)
    for key in ("made", "filled"):
        assert servers.cli(port, "BF.INFO", key, field).strip() == expected


def test_a_seed_is_the_servers_own(url: str, port: int) -> None:
    ironbloom.create(url, "ours", capacity=10, error=0.01, seed="secret")
    servers.cli(port, "BF.RESERVE", "same", "0.01", "10", "SEED", "secret")
    servers.cli(port, "BF.RESERVE", "other", "0.01", "10", "SEED", "another")
    assert servers.cli(port, "BF.MERGE", "ours", "1", "same") == "OK\n"
    with pytest.raises(subprocess.CalledProcessError):
        servers.cli(port, "BF.MERGE", "ours", "1", "other")


def test_shards_spread_over_a_cluster() -> None:
    with servers.cluster() as ports:
        ironbloom.create(servers.url(ports[0]), "ids", capacity=50_000, error=1e-9, shards=64)
        ironbloom.open(servers.url(ports[1]), "ids").add_many(range(20_000))
        mirror = ironbloom.open(servers.url(ports[2]), "ids", max_lag=60)
        assert mirror.contains_many(range(40_000)) == [True] * 20_000 + [False] * 20_000
        assert all(int(servers.cli(port, "DBSIZE")) > 1 for port in ports)
        assert [ironbloom.delete(servers.url(ports[0]), "ids") for _ in range(2)] == [True, False]
        assert all(servers.cli(port, "DBSIZE") == "0\n" for port in ports)


@pytest.mark.parametrize("max_lag", [None, 0.1])
@pytest.mark.parametrize("shards", [1, 4])
def test_fill_creates_and_confirms(url: str, max_lag: float | None, shards: int) -> None:
    ids = ironbloom.open(url, "ids", max_lag=max_lag, confirmed=True)
    with pytest.raises(ironbloom.UnconfirmedError):
        _ = 1 in ids
    assert ids.fill(range(20_000), capacity=20_000, error=1e-9, shards=shards) == 20_000
    assert ids.contains_many([0, 19_999, 20_000]) == [True, True, False]


def test_a_source_that_fails_confirms_nothing(url: str) -> None:
    def failing() -> Iterator[int]:
        yield from range(20_000)
        raise LookupError

    users, items = ironbloom.open(url, "users", confirmed=True), failing()
    with pytest.raises(LookupError):
        users.fill(items)
    with pytest.raises(ValueError, match="has been used"):
        users.fill(items)
    with pytest.raises(ironbloom.UnconfirmedError):
        _ = 1 in users


def test_a_function_is_called_once_the_fill_has_begun(url: str) -> None:
    def replacing() -> list[str]:
        ironbloom.create(url, "users", capacity=10, error=0.01, replace=True)
        return ["ada"]

    with pytest.raises(ironbloom.ChangedError):
        ironbloom.open(url, "users").fill(replacing)


def test_a_missing_filter_is_never_absent(url: str, port: int) -> None:
    users = ironbloom.open(url, "users")
    servers.cli(port, "DEL", "users")
    for call in (users.add, users.__contains__, lambda key: ironbloom.open(url, key)):
        with pytest.raises(ironbloom.MissingError, match="users"):
            call("users")


def test_another_type_is_left_alone(url: str, port: int) -> None:
    servers.cli(port, "SET", "text", "kept")
    with pytest.raises(ironbloom.NotAFilterError):
        ironbloom.create(url, "text", capacity=10, error=0.01, replace=True)
    with pytest.raises(ironbloom.NotAFilterError):
        ironbloom.delete(url, "text")
    assert servers.cli(port, "GET", "text") == "kept\n"


@pytest.mark.parametrize("name", ["max_lag", "timeout"])
@pytest.mark.parametrize("seconds", [0, -1, float("nan"), float("inf")])
def test_bad_times_are_refused(url: str, name: str, seconds: float) -> None:
    options: dict[str, Any] = {name: seconds}
    with pytest.raises(ValueError, match=name):
        ironbloom.open(url, "users", **options)


@pytest.mark.parametrize(
    "bad",
    [
        {"capacity": 0},
        {"capacity": -1},
        {"error": 2},
        {"shards": 0},
        {"layout": "x"},
        {"norenew": True},
        {"windw": 1},
    ],
)
def test_bad_sizes_replace_nothing(url: str, bad: dict[str, Any]) -> None:
    ironbloom.open(url, "users").add("ada")
    options: dict[str, Any] = {"capacity": 10, "error": 0.01, **bad}
    with pytest.raises((ValueError, OverflowError, TypeError)):
        ironbloom.create(url, "users", replace=True, **options)
    assert "ada" in ironbloom.open(url, "users")


def test_passwords_are_never_shown() -> None:
    with servers.server(servers.MODULE, "--requirepass", "secret") as port:
        address = f"{servers.HOST}:{port}"
        users = ironbloom.open(f"redis://:secret@{address}", "users", confirmed=True)
        assert repr(users) == f"<ironbloom.Filter b'users' at {address}>"
        with pytest.raises(ironbloom.LoginError) as refused:
            ironbloom.open(f"redis://:secret2@{address}", "users")
    with pytest.raises(ironbloom.UnreachableError) as away:
        ironbloom.open(f"redis://:secret@{address}", "users")
    with pytest.raises(ValueError, match="URL") as invalid:
        ironbloom.open(f"ftp://:secret@{address}", "users")
    assert "secret" not in repr([refused.value, away.value, invalid.value])


def test_tls_with_a_client_certificate(tmp_path: Path) -> None:
    key, certificate, port = tmp_path / "key", tmp_path / "certificate", servers.free_port()
    request = f"openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -keyout {key}"
    request += f" -out {certificate} -addext subjectAltName=IP:{servers.HOST}"
    subprocess.check_call([*request.split(), "-addext", "basicConstraints=CA:FALSE"])
    options = f"--tls-port {port} --tls-key-file {key} --tls-cert-file {certificate}"
    url = f"rediss://{servers.HOST}:{port}"
    with servers.server(servers.MODULE, *options.split(), "--tls-ca-cert-file", str(certificate)):
        tls = ironbloom.Tls(authorities=certificate, certificate=certificate, key=key)
        ironbloom.create(url, "users", capacity=10, error=0.01, tls=tls)
        assert ironbloom.open(url, "users", tls=tls).add("ada")
        with pytest.raises(ironbloom.UnreachableError):
            ironbloom.open(url, "users", tls=ironbloom.Tls(authorities=certificate))
