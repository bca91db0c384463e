"""Filters for asyncio. A mirror answers at once, and every wait is in the loop's thread pool."""

from __future__ import annotations

from asyncio import to_thread
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, NoReturn, Unpack

from . import _native
from .options import Options

if TYPE_CHECKING:
    from ._native import _Item

__all__ = ["Filter", "open"]

# A mirror answers this many in less time than it takes to hand them to a thread.
_SMALL_BATCH = 1000


class Filter:
    """Wraps an ironbloom.Filter. A call that is cancelled still runs to its end."""

    def __init__(self, blocking: _native.Filter) -> None:
        self.blocking = blocking

    def __contains__(self, item: object) -> NoReturn:
        raise TypeError("`in` cannot be awaited; use `await filter.contains(item)`")

    async def contains(self, item: _Item) -> bool:
        answer = self.blocking.try_contains(item)
        return await to_thread(self.blocking.__contains__, item) if answer is None else answer

    async def contains_many(self, items: Iterable[_Item]) -> list[bool]:
        if isinstance(items, list | tuple | set | frozenset) and len(items) <= _SMALL_BATCH:
            answers = self.blocking.try_contains_many(items)
            if answers is not None:
                return answers
        return await to_thread(self.blocking.contains_many, items)

    async def add(self, item: _Item) -> bool:
        return await to_thread(self.blocking.add, item)

    async def add_many(self, items: Iterable[_Item]) -> list[bool]:
        return await to_thread(self.blocking.add_many, items)

    async def fill(
        self,
        source: Iterable[_Item] | Callable[[], Iterable[_Item]],
        *,
        capacity: int | None = None,
        error: float | None = None,
        **options: Unpack[Options],
    ) -> int:
        """The source is read in another thread."""
        fill = self.blocking.fill
        return await to_thread(fill, source, capacity=capacity, error=error, **options)


async def open(
    url: str,
    key: str | bytes,
    *,
    max_lag: float | None = None,
    confirmed: bool = False,
    timeout: float = 5.0,
    tls: _native.Tls | None = None,
) -> Filter:
    """As ironbloom.open."""
    blocking = await to_thread(
        _native.open, url, key, max_lag=max_lag, confirmed=confirmed, timeout=timeout, tls=tls
    )
    return Filter(blocking)
