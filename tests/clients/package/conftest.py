import pytest

import ironbloom
import servers


@pytest.fixture
def url(port: int) -> str:
    """A server with an empty filter at the key "users"."""
    ironbloom.create(servers.url(port), "users", capacity=100_000, error=1e-9)
    return servers.url(port)


@pytest.fixture(params=[None, 60.0], ids=["remote", "mirror"])
def users(request: pytest.FixtureRequest, url: str) -> ironbloom.Filter:
    return ironbloom.open(url, "users", max_lag=request.param)
