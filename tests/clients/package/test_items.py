"""Items mean what they mean to redis-py."""

import array
import enum
from collections.abc import Iterator
from typing import Any

import pytest
from redis import DataError, Redis

import ironbloom
import servers


class Number(enum.IntEnum):
    ONE = 1


class Word(enum.StrEnum):
    ONE = "one"


class Folded(str):
    def encode(self, encoding: str = "utf-8", errors: str = "strict") -> bytes:
        return self.lower().encode(encoding, errors)


class Blob(bytes):
    pass


TEXTS = ["", "ada", "a\r\nb\0", "Zoë 😀", "x" * 2_000_000, Word.ONE, Folded("Ada")]
BUFFERS = [b"", b"\xff\0", Blob(b"blob"), bytearray(b"array"), memoryview(b"a view")[2:]]
NUMBERS = [0, -7, 2**63 - 1, 2**63, -(2**63), -(2**63) - 1, 10**100, Number.ONE]


@pytest.mark.parametrize("item", [*TEXTS, *BUFFERS, *NUMBERS], ids=lambda item: ascii(item)[:12])
def test_each_side_finds_what_the_other_added(item: Any, url: str, port: int) -> None:
    with Redis(servers.HOST, port) as client:
        assert ironbloom.open(url, "users").add(item)
        assert client.bf().exists("users", item)
        client.bf().add("theirs", item)
    for max_lag in (None, 60):
        theirs = ironbloom.open(url, "theirs", max_lag=max_lag)
        assert item in theirs
        assert theirs.contains_many([item, "other"]) == [True, False]


def test_a_number_is_its_digits_and_a_view_its_bytes(users: ironbloom.Filter) -> None:
    numbers = array.array("I", [1, 2])
    users.add_many([12, memoryview(b"a-b-c")[::2], memoryview(numbers)])
    assert users.contains_many(["12", b"12", "abc", numbers.tobytes()]) == [True] * 4


@pytest.mark.parametrize("item", [True, None, ["ada"], object()])
def test_other_types_are_refused(item: Any, users: ironbloom.Filter, client: Redis) -> None:
    with pytest.raises(DataError):
        client.get_encoder().encode(item)
    for call in (users.add, users.__contains__, lambda item: users.add_many(["ada", item])):
        with pytest.raises(TypeError, match=f"not {type(item).__name__}"):
            call(item)


def test_items_without_bytes_are_refused(users: ironbloom.Filter) -> None:
    with pytest.raises(UnicodeEncodeError):
        users.add("\ud800")
    with pytest.raises(ValueError, match="digits"):
        users.add(10**5000)
    with pytest.raises(TypeError, match="not float"):
        users.add(1.0)  # type: ignore[arg-type]
    assert users.count() == 0


@pytest.mark.parametrize("item", ["ada", b"ada", bytearray(b"ada"), memoryview(b"ada")])
def test_a_lone_item_is_not_many(item: Any, users: ironbloom.Filter) -> None:
    local = ironbloom.Bloom(10, 0.01)
    for call in (users.add_many, users.contains_many, users.fill, local.add_many):
        with pytest.raises(TypeError, match="put it in a list"):
            call(item)
    assert users.count() == local.count() == 0


def test_any_iterable_is_answered_in_order(users: ironbloom.Filter) -> None:
    assert users.add_many(range(0, 50_000, 3)) == [True] * 16_667
    expected = [number % 3 == 0 for number in range(50_000)]
    for kind in (list, tuple, iter, dict.fromkeys):
        assert users.contains_many(kind(range(50_000))) == expected
    assert users.contains_many([]) == users.add_many([]) == []


def test_a_buffer_may_be_reused_between_items(users: ironbloom.Filter) -> None:
    def reused() -> Iterator[bytearray]:
        buffer = bytearray(1)
        for buffer[0] in b"abc":
            yield buffer

    users.add_many(reused())
    assert users.contains_many(["a", "b", "c"]) == [True] * 3
