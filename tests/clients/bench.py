"""Times the clients' own calls and redis-benchmark, on Ironbloom and PEER in turns."""

import csv
import itertools
import json
import os
import random
import subprocess
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from statistics import median
from typing import TypedDict

from redis import Redis

import servers

ROUNDS = 5
KEY = "filter"
# The filter holds this many items of each of two forms: the clients', and redis-benchmark's.
FILLED = 1_500_000
# The command, the items in a call, and the calls.
CALLS = [
    ("BF.EXISTS", 1, 3000),
    ("BF.MEXISTS", 100, 300),
    ("BF.MEXISTS", 1000, 30),
    ("BF.MADD", 100, 300),
    ("BF.MADD", 1000, 30),
]
LOADS = [("BF.EXISTS", 1, 30_000), ("BF.ADD", 1, 30_000), ("BF.MEXISTS", 100, 5000)]

# By row, then by module: a figure from each round.
Table = dict[str, dict[str, list[float]]]


class Case(TypedDict):
    command: str
    warmup: list[list[str]]
    timed: list[list[str]]


def item(number: int) -> str:
    return f"usr:{number:012}".ljust(16 + number % 25, "x")


def filling() -> bytes:
    commands = []
    for start in range(0, FILLED, 500):
        numbers = range(start, start + 500)
        words = ["BF.MADD", KEY, *map(item, numbers), *(f"key:{n:012}" for n in numbers)]
        commands.append(" ".join(words).encode() + b"\r\n")
    return b"".join(commands)


def cases(unused: Iterator[int]) -> list[Case]:
    """Adds are of new items, and half of the lookups find theirs."""

    def batches(command: str, size: int, calls: int) -> list[list[str]]:
        draw = unused.__next__ if command == "BF.MADD" else lambda: random.randrange(2 * FILLED)
        return [[item(draw()) for _ in range(size)] for _ in range(calls)]

    # Node compiles its hot code during the warm-up, which takes thousands of calls.
    return [
        Case(command=name, warmup=batches(name, size, n), timed=batches(name, size, n))
        for name, size, n in CALLS
    ]


def time_redis_py(port: int, work: list[Case]) -> list[float]:
    times = []
    with Redis(servers.HOST, port) as client:
        bf = client.bf()
        calls: dict[str, Callable[..., object]]
        calls = {"BF.EXISTS": bf.exists, "BF.MEXISTS": bf.mexists, "BF.MADD": bf.madd}
        for case in work:
            call = calls[case["command"]]
            for items in case["warmup"]:
                call(KEY, *items)
            start = time.perf_counter()
            for items in case["timed"]:
                call(KEY, *items)
            times.append((time.perf_counter() - start) * 1e6 / len(case["timed"]))
    return times


def time_node_redis(port: int, work: list[Case]) -> list[float]:
    output = subprocess.check_output(
        ["node", "bench.js"], input=json.dumps(work), env=servers.environment(port), text=True
    )
    return [float(line) for line in output.split()]


def redis_benchmark(port: int, command: str, size: int, requests: int) -> dict[str, str]:
    prefix, choices = ("new", 10**9) if command == "BF.ADD" else ("key", 2 * FILLED)
    options = f"-h {servers.HOST} -p {port} -c 50 -n {requests} -r {choices} --csv".split()
    words = [command, KEY, *[f"{prefix}:__rand_int__"] * size]
    output = subprocess.check_output(["redis-benchmark", *options, *words], text=True)
    return next(csv.DictReader(output.splitlines()))


def label(command: str, size: int) -> str:
    return f"`{command}`" + (f" of {size:,}" if size > 1 else "")


def show(title: str, table: Table, modules: list[str], decimals: int) -> None:
    print(f"\n| {title} | {' | '.join(modules)} |\n|---|{'--:|' * len(modules)}")
    for row, figures in table.items():
        cells = (f"{median(figures[module]):,.{decimals}f}" for module in modules)
        print(f"| {row} | {' | '.join(cells)} |")


def race(ports: dict[str, int]) -> None:
    calls, rates, tails = (
        defaultdict[str, dict[str, list[float]]](lambda: defaultdict(list)) for _ in range(3)
    )
    unused = itertools.count(2 * FILLED)
    turns = list(ports.items())
    for _ in range(ROUNDS):
        for client, timer in {"redis-py": time_redis_py, "node-redis": time_node_redis}.items():
            work = cases(unused)
            for module, port in turns:
                for (command, size, _), micros in zip(CALLS, timer(port, work), strict=True):
                    calls[f"{client}, {label(command, size)}"][module].append(micros)
        for (command, size, requests), (module, port) in itertools.product(LOADS, turns):
            result = redis_benchmark(port, command, size, requests)
            rates[label(command, size)][module].append(float(result["rps"]))
            tails[label(command, size)][module].append(float(result["p99_latency_ms"]))
        # Neither module always goes first.
        turns.reverse()

    print(f"A filter for 10M items at 0.1%, holding {2 * FILLED:,}. Medians of {ROUNDS} rounds.")
    show("One client, µs a call", calls, list(ports), 1)
    show("`redis-benchmark`, 50 clients, requests a second", rates, list(ports), 0)
    show("`redis-benchmark`, 50 clients, p99 in ms", tails, list(ports), 2)


def main() -> None:
    modules = {"Ironbloom": servers.MODULE, "RedisBloom": os.environ.get("PEER")}
    with ExitStack() as stack:
        ports = {
            name: stack.enter_context(servers.server(so)) for name, so in modules.items() if so
        }
        commands = filling()
        for port in ports.values():
            servers.cli(port, "BF.RESERVE", KEY, "0.001", "10000000")
            servers.cli(port, "--pipe", stdin=commands)
        race(ports)


if __name__ == "__main__":
    main()
