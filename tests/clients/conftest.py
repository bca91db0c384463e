from collections.abc import Iterator

import pytest
from redis import Redis

import servers
from extract import extract


def pytest_configure() -> None:
    # Before collection, since tests import the examples.
    extract()


@pytest.fixture(scope="session")
def running() -> Iterator[int]:
    with servers.server() as port:
        yield port


@pytest.fixture
def port(running: int) -> int:
    """The port of an empty server."""
    servers.cli(running, "FLUSHALL")
    return running


@pytest.fixture(params=[2, 3], ids=["resp2", "resp3"])
def client(request: pytest.FixtureRequest, port: int) -> Iterator[Redis]:
    # Without legacy responses, typed calls give the same values in both protocols.
    with Redis(servers.HOST, port, protocol=request.param, legacy_responses=False) as client:
        yield client
