"""Lookups in a full filter of 10M items: ours, abloom's, and redis-py's on PEER."""

import os
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial

from abloom import BloomFilter
from redis import Redis

import ironbloom
import servers
from package.timing import Entrant, draw, in_batches, item, one_by_one, race, show

FILLED, ERROR, BATCH = 10_000_000, 0.001, 1000
LENGTHS = (8, 24, 36, 100)
# The part that is present, and the lengths.
WORKLOADS = {
    "Mixed": (0.5, LENGTHS),
    "Present": (1, LENGTHS),
    "Absent": (0, LENGTHS),
    "Absent, 8 bytes": (0, (8,)),
    "Absent, 100 bytes": (0, (100,)),
}


def fill(*adders: Callable[[list[str]], object]) -> None:
    for start in range(0, FILLED, 100 * BATCH):
        items = [item(n, LENGTHS[n % len(LENGTHS)]) for n in range(start, start + 100 * BATCH)]
        for add in adders:
            add(items)


def main(stack: ExitStack) -> None:
    peer = os.environ.get("PEER")
    url = servers.url(stack.enter_context(servers.server()))
    their_port = stack.enter_context(servers.server(peer or servers.MODULE))
    theirs = stack.enter_context(Redis(servers.HOST, their_port)).bf()
    local, abloom = ironbloom.Bloom(FILLED, ERROR), BloomFilter(FILLED, ERROR, serializable=True)
    # RedisBloom loads a dump in its layout, which is much quicker than 10M adds.
    ours = stack.enter_context(Redis.from_url(url))
    ours.execute_command("BF.RESERVE", "theirs", ERROR, FILLED, "LAYOUT", "redisbloom")
    for_them = ironbloom.open(url, "theirs")
    fill(local.add_many, abloom.update, for_them.add_many)
    local.upload(url, "filter")
    cursor, chunk = ours.bf().scandump("theirs", 0)
    while cursor:
        theirs.loadchunk("filter", cursor, chunk)
        cursor, chunk = ours.bf().scandump("theirs", cursor)
    if not all(theirs.mexists("filter", *draw(BATCH, FILLED, 1, LENGTHS))):
        raise RuntimeError("the other server lacks items")

    remote, mirror = ironbloom.open(url, "filter"), ironbloom.open(url, "filter", max_lag=1.0)
    entrants: dict[str, tuple[Entrant, int]] = {
        "Mirror, `in`": (one_by_one(mirror), 50_000),
        "Mirror, `contains_many`": (in_batches(mirror.contains_many, BATCH), 50_000),
        "`Bloom`, `in`": (one_by_one(local), 50_000),
        "abloom, `in`": (one_by_one(abloom), 50_000),
        "Server, `in`": (one_by_one(remote), 1000),
        "Server, `contains_many`": (in_batches(remote.contains_many, BATCH), 20_000),
        "redis-py, `exists`": (lambda items: [theirs.exists("filter", i) for i in items], 1000),
        "redis-py, `mexists`": (
            in_batches(lambda items: theirs.mexists("filter", *items), BATCH),
            20_000,
        ),
    }
    columns = [
        race(entrants, partial(draw, filled=FILLED, present=present, lengths=lengths))
        for present, lengths in WORKLOADS.values()
    ]
    print("redis-py asks", "RedisBloom." if peer else "Ironbloom, since PEER is not set.")
    show(
        ["ns an item", *WORKLOADS], dict(zip(entrants, zip(*columns, strict=True), strict=True)), 0
    )


if __name__ == "__main__":
    with ExitStack() as resources:
        main(resources)
