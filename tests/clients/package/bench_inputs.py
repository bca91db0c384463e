"""Each of the package's calls, on inputs of many shapes."""

import asyncio
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

import ironbloom
import ironbloom.aio
import servers
from package.timing import ROUNDS, Entrant, draw, in_batches, item, one_by_one, race, show

FILLED, ERROR, LENGTHS = 1_300_000, 0.001, (11, 19, 43)


def mixed(count: int) -> list[str]:
    return draw(count, FILLED, 0.5, LENGTHS)


def converted(convert: Callable[[str], object]) -> Callable[[int], list[Any]]:
    return lambda count: [convert(one) for one in mixed(count)]


# The items, how many of them are timed, and the size of a batch.
INPUTS: dict[str, tuple[Callable[[int], list[Any]], int, int]] = {
    "Batches of 1": (mixed, 500, 1),
    "Batches of 7": (mixed, 3500, 7),
    "Batches of 300": (mixed, 30_000, 300),
    "One batch of 300,000": (mixed, 300_000, 300_000),
    "`bytes`": (converted(str.encode), 30_000, 300),
    "`int`": (converted(lambda one: int(one[:8], 16)), 30_000, 300),
    "Not ASCII": (converted(lambda one: one + "é"), 30_000, 300),
    "3 kB each": (converted(lambda one: one.ljust(3000)), 3000, 300),
}


def batches(url: str, local: ironbloom.Bloom) -> None:
    remote, mirror = ironbloom.open(url, "filter"), ironbloom.open(url, "filter", max_lag=1.0)
    # Its pages are all written to first, or the earliest adds would pay for them.
    target = ironbloom.Bloom(4 * FILLED, ERROR)
    target.add_many(range(100_000))
    target.upload(url, "target")
    calls: dict[str, Callable[[Any], object]] = {
        "`Bloom`, lookups": local.contains_many,
        "`Bloom`, adds": target.add_many,
        "Mirror, lookups": mirror.contains_many,
        "Server, lookups": remote.contains_many,
        "Server, adds": ironbloom.open(url, "target").add_many,
    }
    rows = {
        shape: race({name: (in_batches(call, size), count) for name, call in calls.items()}, items)
        for shape, (items, count, size) in INPUTS.items()
    }

    def from_generator(call: Callable[[Any], object]) -> Entrant:
        return lambda items: call(one for one in items)

    streams = {name: (from_generator(call), 30_000) for name, call in calls.items()}
    rows["A generator"] = race(streams, mixed)
    show(["ns an item", *calls], rows, 0)


def other_filters(url: str) -> None:
    kinds: dict[str, dict[str, Any]] = {
        "Plain": {},
        "A window": {"window": 3600},
        "16 shards": {"shards": 16},
        "Grown from 1,000": {"capacity": 1000},
    }
    rows, loop = {}, asyncio.new_event_loop()

    def awaited(ask: Callable[[Any], Any], size: int | None) -> Entrant:
        async def ask_all(items: list[str]) -> None:
            for start in range(0, len(items), size or 1):
                await ask(items[start : start + size] if size else items[start])

        return lambda items: loop.run_until_complete(ask_all(items))

    for name, options in kinds.items():
        ironbloom.create(url, name, **{"capacity": FILLED, "error": ERROR, **options})
        remote = ironbloom.open(url, name)
        remote.add_many(item(n, LENGTHS[n % len(LENGTHS)]) for n in range(FILLED))
        mirror = ironbloom.open(url, name, max_lag=1.0)
        entrants = {
            "Mirror, `in`": (one_by_one(mirror), 30_000),
            "Mirror, batches": (in_batches(mirror.contains_many, 300), 30_000),
            "Server, batches": (in_batches(remote.contains_many, 300), 30_000),
            "`aio`, one": (awaited(ironbloom.aio.Filter(mirror).contains, None), 30_000),
            "`aio`, 7": (awaited(ironbloom.aio.Filter(mirror).contains_many, 7), 3500),
        }
        rows[name] = race(entrants, mixed)
    loop.close()
    show(["ns an item", *entrants], rows, 0)


def milliseconds(work: Callable[[], object]) -> float:
    times = []
    for _ in range(ROUNDS):
        start = time.perf_counter()
        work()
        times.append(1000 * (time.perf_counter() - start))
    return median(times)


def whole_filters(url: str, path: str) -> None:
    rows = {}
    for capacity in (3000, FILLED, 70_000_000):
        local = ironbloom.Bloom(capacity, ERROR)
        local.add_many(range(min(capacity, FILLED)))
        works: dict[str, Callable[[], object]] = {
            "`upload`": partial(local.upload, url, "whole", replace=True),
            "`open`": partial(ironbloom.open, url, "whole"),
            "`open` a mirror": partial(ironbloom.open, url, "whole", max_lag=1.0),
            "`save`": partial(local.save, path),
            "`load`": partial(ironbloom.Bloom.load, path),
        }
        rows[f"{capacity:,}"] = [milliseconds(work) for work in works.values()]
    show(["ms, by capacity", *works], rows, 1)


def main(stack: ExitStack) -> None:
    url = servers.url(stack.enter_context(servers.server()))
    local = ironbloom.Bloom(FILLED, ERROR)
    local.add_many(item(n, LENGTHS[n % len(LENGTHS)]) for n in range(FILLED))
    local.upload(url, "filter")
    batches(url, local)
    other_filters(url)
    whole_filters(url, stack.enter_context(TemporaryDirectory()) + "/filter.bloom")


if __name__ == "__main__":
    with ExitStack() as resources:
        main(resources)
