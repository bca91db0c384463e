"""The commands and options that redis-py has no method for."""

from typing import Any

import pytest
from redis import Redis, ResponseError


def call(client: Redis, words: str, *data: bytes) -> Any:
    return client.execute_command(*words.split(), *data)


def field(client: Redis, words: str) -> Any:
    """One field of INFO: an array of one in RESP2, and a map of one in RESP3."""
    reply = call(client, words)
    (value,) = reply.values() if isinstance(reply, dict) else reply
    return value


def test_bulk_lines(client: Redis) -> None:
    assert call(client, "BF.BULKADD f LINES", b"a\r\nb\n\na") == 2
    assert client.bf().mexists("f", "a", "b", "") == [1, 1, 0]
    assert call(client, "BF.BULKEXISTS f LINES", b"a\nz\nb\n") == 2
    assert call(client, "BF.BULKEXISTS f LINES BITMAP", b"a\nz\n\nb") == bytes([0b1001_0000])
    with pytest.raises(ResponseError, match="UTF-8"):
        call(client, "BF.BULKADD f LINES", b"\xff")


def test_bulk_records(client: Redis) -> None:
    assert call(client, "BF.BULKADD f WIDTH 2 BITMAP", b"\xff\0\xff\0\r\n") == bytes([0b1010_0000])
    assert call(client, "BF.BULKEXISTS f WIDTH 2", b"\r\nzz") == 1
    with pytest.raises(ResponseError):
        call(client, "BF.BULKADD f WIDTH 2", b"abc")
    assert client.bf().card("f") == 2


def test_merge(client: Redis) -> None:
    for key, seed in {"a": "one", "b": "one", "c": "two"}.items():
        call(client, f"BF.INSERT {key} CAPACITY 1000 SEED {seed} ITEMS {key}")
    assert call(client, "BF.MERGE all 2 a b") == b"OK"
    with pytest.raises(ResponseError, match="seeds differ"):
        call(client, "BF.MERGE all 1 c")
    assert client.bf().mexists("all", "a", "b", "c") == [1, 1, 0]


def test_window(client: Redis) -> None:
    assert call(client, "BF.INSERT f WINDOW 3600 ITEMS a a") == [1, 0]
    assert field(client, "BF.INFO f WINDOW") == 3600
    assert call(client, "BF.ROTATE f") == b"OK"
    assert client.bf().mexists("f", "a", "b") == [1, 0]


def test_options_and_fields(client: Redis) -> None:
    call(client, "BF.RESERVE f 0.001 1000 EX 3600 TIGHTENING 0.25 VALIDATESCALETO 100000")
    assert 0 < client.ttl("f") <= 3600
    call(client, "BF.ADD f a")
    exact = {"CAPACITY": 1000, "FILTERS": 1, "ITEMS": 1, "EXPANSION": 2, "WINDOW": None}
    assert {name: field(client, f"BF.INFO f {name}") for name in exact} == exact
    assert field(client, "BF.INFO f SIZE") > 1000
    assert field(client, "BF.INFO f MAXSCALEDCAPACITY") >= 100_000
    assert float(field(client, "BF.INFO f ERROR")) == 0.001
    assert float(field(client, "BF.INFO f TIGHTENING")) == 0.25
    assert 0 <= float(field(client, "BF.INFO f CURRENTERROR")) < 0.001
    with pytest.raises(ResponseError, match="could only grow to"):
        call(client, "BF.RESERVE small 0.01 10 NONSCALING VALIDATESCALETO 1000")


@pytest.mark.parametrize("layout", ["native", "redisbloom"])
def test_layout(client: Redis, layout: str) -> None:
    call(client, f"BF.RESERVE b 0.01 100 LAYOUT {layout}")
    call(client, f"CF.RESERVE c 100 LAYOUT {layout}")
    assert field(client, "BF.INFO b LAYOUT") == layout.encode()
    assert field(client, "CF.INFO c LAYOUT") == layout.encode()


def test_cuckoo_error_and_upkeep(client: Redis) -> None:
    call(client, "CF.RESERVE f 1000 ERROR 0.0001")
    assert float(field(client, "CF.INFO f ERROR")) == 0.0001
    call(client, "CF.ADD f a")
    assert call(client, "CF.COMPACT f") == b"OK"
    assert b" items:1 " in call(client, "CF.DEBUG f")


def test_bloom_debug(client: Redis) -> None:
    call(client, "BF.ADD f a")
    assert call(client, "BF.DEBUG f")[0] == b"size:1"
