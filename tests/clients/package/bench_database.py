"""The database recipe beside PostgreSQL alone."""

import time
from collections.abc import Callable
from contextlib import closing
from functools import partial

import psycopg

import ironbloom
import servers
from extract import extract
from package import postgresql
from package.timing import Entrant, draw, race, show

ROWS, LENGTH = 1_000_000, 24
PRESENT = (0, 0.1, 0.5, 0.9, 1)


def each(exists: Callable[[str], object]) -> tuple[Entrant, int]:
    return lambda names: [exists(name) for name in names], 1000


def main(database_url: str, redis_url: str) -> None:
    extract()
    from examples.database import SCHEMA, Users

    with psycopg.connect(database_url, autocommit=True) as db:
        db.execute(SCHEMA)
        name = f"rpad(lpad(to_hex(n), 8, '0'), {LENGTH}, 'x')"
        db.execute(f"INSERT INTO users SELECT {name} FROM generate_series(0, {ROWS - 1}) n")
        db.execute("VACUUM ANALYZE users")
        print("\nPostgreSQL", db.info.parameter_status("server_version"))

    started = time.perf_counter()
    with closing(Users(database_url, redis_url)) as users:
        servers.wait_until(lambda: users.trusted_until > 0, "the fill")
        print(f"Filling from {ROWS:,} rows took {time.perf_counter() - started:.1f} s.")
        servers.wait_until(lambda: bool(users.names and users.names.is_mirrored), "the mirror")
        time.sleep(1)  # For a step that is recent enough to be trusted.
        remote = ironbloom.open(redis_url, "users", confirmed=True)

        def query(name: str) -> bool:
            return bool(users.db.execute("SELECT 1 FROM users WHERE name = %s", [name]).fetchone())

        entrants = {
            "PostgreSQL alone": each(query),
            "The recipe": each(users.exists),
            "A filter without a mirror": each(lambda name: name in remote and query(name)),
        }
        columns = [
            race(entrants, partial(draw, filled=ROWS, present=present, lengths=[LENGTH]))
            for present in PRESENT
        ]
    rows = zip(entrants, zip(*columns, strict=True), strict=True)
    heading = ["µs a lookup, by names that exist", *(f"{present:.0%}" for present in PRESENT)]
    show(heading, {name: [nanos / 1000 for nanos in row] for name, row in rows}, 1)


if __name__ == "__main__":
    with postgresql.server() as url, servers.server() as port:
        main(url, servers.url(port))
