"""The database recipe denies nobody, and mends itself, after each fault."""

import os
import signal
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from threading import Event

import psycopg
import pytest
from redis import Redis

import ironbloom
import servers
from examples import database
from examples.database import Users
from package import postgresql
from test_docs import check_output


@pytest.fixture(scope="module")
def running_database() -> Iterator[str]:
    with postgresql.server() as url:
        yield url


@pytest.fixture
def database_url(running_database: str) -> str:
    with psycopg.connect(running_database) as db:
        db.execute("DROP TABLE IF EXISTS users, progress")
        db.execute(database.SCHEMA)
        db.execute("INSERT INTO users SELECT 'old:' || generate_series(1, 100)")
    return running_database


def is_trusting(users: Users) -> bool:
    return bool(users.names and users.names.is_mirrored and database.now() < users.trusted_until)


class Application:
    """A writer and a reader that share nothing but the servers, and every name that they owe."""

    def __init__(self, writer: Users, reader: Users) -> None:
        self.writer, self.reader = writer, reader
        self.names = [f"old:{number}" for number in range(1, 101)]

    def sign_up(self, name: str) -> None:
        self.writer.add(name)
        assert self.reader.exists(name)
        self.names.append(name)

    def denied(self) -> list[str]:
        return [name for name in list(self.names) if not self.reader.exists(name)]

    def await_trust(self) -> None:
        since = database.now() + database.TRUST
        servers.wait_until(
            lambda: is_trusting(self.reader) and self.reader.trusted_until > since, "a refill"
        )


@contextmanager
def application(database_url: str, port: int) -> Iterator[Application]:
    """Asks for every name all the time, and at the end expects the filter to be back in use."""
    with (
        closing(Users(database_url, servers.url(port))) as writer,
        closing(Users(database_url, servers.url(port))) as reader,
        ThreadPoolExecutor() as pool,
    ):
        app, is_over = Application(writer, reader), Event()

        def watch() -> None:
            while not is_over.wait(0.005):
                assert app.denied() == []

        app.await_trust()
        watching = pool.submit(watch)
        try:
            yield app
            app.await_trust()
        finally:
            is_over.set()
        watching.result()
        assert app.denied() == []


def test_prints_what_its_comments_say(
    database_url: str, port: int, monkeypatch: pytest.MonkeyPatch
) -> None:
    with psycopg.connect(database_url) as db:
        db.execute("DROP TABLE users, progress")
    monkeypatch.setenv("DATABASE_URL", database_url)
    check_output("database.py", port)


def test_absent_rows_cost_no_query(database_url: str, port: int) -> None:
    with closing(Users(database_url, servers.url(port))) as users:
        servers.wait_until(lambda: is_trusting(users), "the first fill")
    users.trusted_until = float("inf")
    assert users.db.closed
    assert not users.exists("absent")


def test_deletion(database_url: str, port: int) -> None:
    with application(database_url, port) as app:
        servers.cli(port, "DEL", "users")
        app.sign_up("after")
        # Another program's add leaves an almost empty filter in its place.
        servers.cli(port, stdin=b"MULTI\nDEL users\nBF.ADD users stray\nEXEC\n")
        app.sign_up("later")


def test_eviction(database_url: str) -> None:
    with (
        servers.server(servers.MODULE, "--maxmemory-policy", "allkeys-lru") as port,
        application(database_url, port) as app,
    ):
        servers.cli(port, "CONFIG", "SET", "maxmemory", "1")
        servers.wait_until(lambda: servers.cli(port, "DBSIZE") == "0\n", "the eviction")
        app.sign_up("while full")
        servers.cli(port, "CONFIG", "SET", "maxmemory", "0")


def test_crash_that_loses_the_last_adds(database_url: str, tmp_path: Path) -> None:
    options = (servers.MODULE, "--dir", str(tmp_path))
    with (
        ExitStack() as restarts,
        servers.server(*options) as port,
        application(database_url, port) as app,
    ):
        servers.cli(port, "SAVE")
        app.sign_up("lost")
        os.kill(servers.process_id(port), signal.SIGKILL)
        app.sign_up("while down")
        restarts.enter_context(servers.server(*options, port=port))


def test_failover_to_a_replica_that_is_behind(database_url: str) -> None:
    with (
        servers.server(servers.MODULE, "--repl-diskless-sync-delay", "0") as port,
        servers.server(servers.MODULE, "--replicaof", servers.HOST, str(port)) as replica,
        application(database_url, port) as app,
    ):
        servers.wait_until(lambda: servers.cli(replica, "DBSIZE") == "1\n", "the replica")
        servers.cli(replica, "REPLICAOF", "NO", "ONE")
        app.sign_up("not replicated")
        assert servers.cli(replica, "BF.EXISTS", "users", "not replicated") == "0\n"
        os.kill(servers.process_id(port), signal.SIGKILL)
        app.sign_up("during")
        servers.cli(replica, "CONFIG", "SET", "port", str(port))


def test_stalled_server(database_url: str, port: int) -> None:
    with application(database_url, port) as app, servers.stalled(port):
        app.sign_up("during")


def test_add_that_is_refused_while_lookups_work(database_url: str) -> None:
    with servers.server() as port, application(database_url, port) as app:
        servers.cli(port, "CONFIG", "SET", "min-replicas-to-write", "1")
        app.sign_up("refused")
        assert "refused" not in ironbloom.open(servers.url(port), "users", confirmed=True)
        servers.cli(port, "CONFIG", "SET", "min-replicas-to-write", "0")


def test_writer_that_dies_before_its_add(database_url: str, port: int) -> None:
    with application(database_url, port) as app:
        app.writer.db.execute("INSERT INTO users VALUES ('never added')")
        time.sleep(database.TRUST)
        app.names.append("never added")
        assert app.denied() == []


def test_row_that_commits_after_the_scan(database_url: str, port: int) -> None:
    names = ironbloom.open(servers.url(port), "users", confirmed=True)
    with (
        psycopg.connect(database_url, autocommit=True) as db,
        psycopg.connect(database_url) as slow,
    ):
        assert database.catch_up(db, names)
        slow.execute("INSERT INTO users VALUES ('slow')")
        names.add("slow")
        servers.cli(port, "DEL", "users")
        db.execute("INSERT INTO users VALUES ('overtaking')")
        assert database.catch_up(db, names)
        assert names.contains_many(["slow", "overtaking"]) == [False, True]
        slow.commit()
        assert database.catch_up(db, names)
        assert "slow" in names


def test_a_step_reads_only_new_rows(database_url: str, port: int) -> None:
    names = ironbloom.open(servers.url(port), "users", confirmed=True)
    with psycopg.connect(database_url, autocommit=True) as db:
        assert database.catch_up(db, names)
        db.execute("INSERT INTO users VALUES ('new')")
        assert database.catch_up(db, names)
        [(horizon,)] = db.execute("SELECT horizon FROM progress")
        with db.transaction():
            assert not database.add_since(db, names, horizon)
    assert "new" in names


def test_row_that_a_replaced_primary_took(database_url: str, port: int) -> None:
    with servers.server() as successor, psycopg.connect(database_url, autocommit=True) as db:
        old, new = (
            ironbloom.open(servers.url(at), "users", confirmed=True) for at in (port, successor)
        )
        assert database.catch_up(db, new)
        db.execute("INSERT INTO users VALUES ('astray')")
        assert database.catch_up(db, old)
        assert database.catch_up(db, new)
        assert "astray" in new


def test_sign_ups_that_race_with_refills(database_url: str, port: int) -> None:
    with application(database_url, port) as app, ThreadPoolExecutor(16) as pool:
        sign_ups = [pool.submit(app.sign_up, f"new:{number}") for number in range(200)]
        with Redis(servers.HOST, port) as client:
            for sign_up in sign_ups[::40]:
                sign_up.result()
                client.delete("users")
        assert [sign_up.result() for sign_up in sign_ups] == [None] * 200


def test_lost_connection_to_the_database(database_url: str, port: int) -> None:
    with application(database_url, port) as app:
        others = "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE pid <> ALL(%s)"
        kept = [users.db.info.backend_pid for users in (app.writer, app.reader)]
        app.writer.db.execute(others + " AND backend_type = 'client backend'", [kept])
        app.sign_up("after")
