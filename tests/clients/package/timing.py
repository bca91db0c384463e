"""Times entrants in turns, on items that none of them has just seen."""

import os
import random
import time
from collections.abc import Callable, Mapping, Sequence
from statistics import median

from abloom import BloomFilter

import ironbloom

ROUNDS = int(os.environ.get("ROUNDS", 7))
Entrant = Callable[[list[str]], object]


def item(number: int, length: int) -> str:
    return f"{number:08x}".ljust(length, "x")


def draw(count: int, filled: int, present: float, lengths: Sequence[int]) -> list[str]:
    """Items below `filled` are present, and each has the length that its number picks."""
    numbers = (
        random.randrange(filled) + filled * (random.random() >= present) for _ in range(count)
    )
    return [item(number, lengths[number % len(lengths)]) for number in numbers]


def one_by_one(container: ironbloom.Filter | ironbloom.Bloom | BloomFilter) -> Entrant:
    return lambda items: [item in container for item in items]


def in_batches(ask: Callable[[list[str]], object], size: int) -> Entrant:
    return lambda items: [ask(items[start : start + size]) for start in range(0, len(items), size)]


def race(
    entrants: dict[str, tuple[Entrant, int]], items: Callable[[int], list[str]]
) -> list[float]:
    """Each entrant comes with its number of items. Gives its median nanoseconds an item."""
    times: dict[str, list[float]] = {name: [] for name in entrants}
    turns = list(entrants.items())
    for _ in range(ROUNDS):
        for name, (entrant, count) in turns:
            work = items(count)
            start = time.perf_counter_ns()
            entrant(work)
            times[name].append((time.perf_counter_ns() - start) / count)
        turns.reverse()
    return [median(rounds) for rounds in times.values()]


def show(heading: list[str], rows: Mapping[str, Sequence[float]], decimals: int) -> None:
    print(f"\n| {' | '.join(heading)} |\n|---|{'--:|' * (len(heading) - 1)}")
    for name, figures in rows.items():
        print(f"| {name} | {' | '.join(f'{figure:,.{decimals}f}' for figure in figures)} |")
