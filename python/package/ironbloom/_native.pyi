from collections.abc import Callable, Iterable
from os import PathLike
from typing import Self, TypeAlias, Unpack, final

from .options import LocalOptions, Options

__all__ = ["Bloom", "Fill", "Filter", "Tls", "create", "delete", "open"]

_Item: TypeAlias = str | bytes | bytearray | memoryview | int
_Path: TypeAlias = str | PathLike[str]

@final
class Tls:
    def __new__(
        cls,
        *,
        authorities: _Path | None = None,
        certificate: _Path | None = None,
        key: _Path | None = None,
    ) -> Self: ...

@final
class Fill:
    @property
    def epoch(self) -> str: ...
    def confirm(self) -> None: ...

@final
class Filter:
    def __contains__(self, item: _Item, /) -> bool: ...
    def try_contains(self, item: _Item) -> bool | None: ...
    def try_contains_many(self, items: Iterable[_Item]) -> list[bool] | None: ...
    def contains_many(self, items: Iterable[_Item]) -> list[bool]: ...
    def add(self, item: _Item) -> bool: ...
    def add_many(self, items: Iterable[_Item]) -> list[bool]: ...
    def fill(
        self,
        source: Iterable[_Item] | Callable[[], Iterable[_Item]],
        *,
        capacity: int | None = None,
        error: float | None = None,
        **options: Unpack[Options],
    ) -> int: ...
    def begin_fill(
        self, *, capacity: int | None = None, error: float | None = None, **options: Unpack[Options]
    ) -> Fill: ...
    def count(self) -> int: ...
    @property
    def is_mirrored(self) -> bool: ...

@final
class Bloom:
    def __new__(cls, capacity: int, error: float, **options: Unpack[LocalOptions]) -> Self: ...
    def __contains__(self, item: _Item, /) -> bool: ...
    def contains_many(self, items: Iterable[_Item]) -> list[bool]: ...
    def add(self, item: _Item) -> bool: ...
    def add_many(self, items: Iterable[_Item]) -> list[bool]: ...
    def count(self) -> int: ...
    def save(self, path: _Path) -> None: ...
    @staticmethod
    def load(path: _Path) -> Bloom: ...
    def upload(
        self,
        url: str,
        key: str | bytes,
        *,
        replace: bool = False,
        timeout: float = 5.0,
        tls: Tls | None = None,
    ) -> None: ...

def open(
    url: str,
    key: str | bytes,
    *,
    max_lag: float | None = None,
    confirmed: bool = False,
    timeout: float = 5.0,
    tls: Tls | None = None,
) -> Filter: ...
def create(
    url: str,
    key: str | bytes,
    *,
    capacity: int,
    error: float,
    replace: bool = False,
    timeout: float = 5.0,
    tls: Tls | None = None,
    **options: Unpack[Options],
) -> bool: ...
def delete(url: str, key: str | bytes, *, timeout: float = 5.0, tls: Tls | None = None) -> bool: ...
