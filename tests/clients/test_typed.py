"""Every command that redis-py has a method for."""

import math

import pytest
from redis import Redis, ResponseError

from servers import HOST

ITEMS = [f"item:{n}" for n in range(2000)]


def test_bloom(client: Redis) -> None:
    bf = client.bf()
    assert bf.create("f", 0.0001, 1000, expansion=4)
    assert [bf.add("f", "a"), bf.add("f", "a")] == [1, 0]
    assert bf.madd("f", "a", "b", b"\xff\x00") == [0, 1, 1]
    assert bf.insert("f", ["b", "c"], noCreate=True) == [0, 1]
    assert [bf.exists("f", "a"), bf.exists("f", "z")] == [1, 0]
    assert bf.mexists("f", b"\xff\x00", "z", "c") == [1, 0, 1]
    assert bf.card("f") == 4
    info = bf.info("f")
    assert [info[n] for n in ("capacity", "filterNum", "insertedNum")] == [1000, 1, 4]
    assert info["expansionRate"] == 4
    assert info["size"] > 1000


def test_bloom_refusals(client: Redis) -> None:
    bf = client.bf()
    with pytest.raises(ResponseError, match="not found"):
        bf.insert("f", ["a"], noCreate=True)
    assert bf.insert("f", ["a", "b"], capacity=2, error=0.0001, noScale=True) == [1, 1]
    assert bf.info("f")["expansionRate"] is None
    with pytest.raises(ResponseError, match="is full"):
        bf.add("f", "c")
    with pytest.raises(ResponseError, match="item exists"):
        bf.create("f", 0.01, 10)


def test_cuckoo(client: Redis) -> None:
    cf = client.cf()
    assert cf.create("f", 1000, expansion=2, bucket_size=4, max_iterations=30)
    assert [cf.add("f", "a"), cf.add("f", "a")] == [1, 1]
    assert [cf.addnx("f", "a"), cf.addnx("f", "b")] == [0, 1]
    assert cf.insert("f", ["a", "c"], nocreate=True) == [1, 1]
    assert cf.insertnx("f", ["c", "d"]) == [0, 1]
    assert cf.count("f", "a") == 3
    assert [cf.delete("f", "b"), cf.delete("f", "b")] == [1, 0]
    assert [cf.exists("f", "a"), cf.exists("f", "b")] == [1, 0]
    assert cf.mexists("f", "b", "c") == [0, 1]
    info = cf.info("f")
    assert [info[n] for n in ("insertedNum", "deletedNum", "filterNum")] == [5, 1, 1]
    assert [info[n] for n in ("bucketSize", "expansionRate", "maxIteration")] == [4, 2, 30]


@pytest.mark.parametrize("family", ["bf", "cf"])
def test_dump_and_load(client: Redis, family: str) -> None:
    filters = client.bf() if family == "bf" else client.cf()
    filters.insert("from", ITEMS, capacity=500)
    assert filters.info("from")["filterNum"] > 1
    cursor, chunk = filters.scandump("from", 0)
    while cursor:
        filters.loadchunk("to", cursor, chunk)
        cursor, chunk = filters.scandump("from", cursor)
    assert filters.mexists("to", *ITEMS) == [1] * len(ITEMS)
    others = range(2000)
    assert filters.mexists("to", *others) == filters.mexists("from", *others)
    assert filters.info("to")["insertedNum"] == filters.info("from")["insertedNum"]


def test_count_min(client: Redis) -> None:
    cms = client.cms()
    assert cms.initbydim("a", 2000, 7)
    assert cms.initbyprob("b", 0.001, 0.01)
    assert cms.incrby("a", ["x", "y"], [5, 3]) == [5, 3]
    assert cms.incrby("b", ["x"], [1]) == [1]
    assert cms.merge("b", 2, ["a", "b"], [2, 1])
    assert cms.query("b", "x", "y", "z") == [11, 6, 0]
    info = cms.info("b")
    assert [info[n] for n in ("width", "depth", "count")] == [2000, 7, 17]


@pytest.mark.filterwarnings("ignore:.*deprecated.*count:DeprecationWarning")
def test_top_k(client: Redis) -> None:
    topk = client.topk()
    assert topk.reserve("t", 2, 100, 5, 0.9)
    assert topk.add("t", "a", "a", "b") == [None, None, None]
    assert topk.incrby("t", ["c"], [10]) == [b"b"]
    assert topk.query("t", "a", "b") == [1, 0]
    assert topk.count("t", "a", "c") == [2, 10]
    assert topk.list("t") == [b"c", b"a"]
    assert topk.list("t", withcount=True) == [b"c", 10, b"a", 2]
    info = topk.info("t")
    assert [info[n] for n in ("k", "width", "depth", "decay")] == [2, 100, 5, 0.9]


def test_t_digest(client: Redis) -> None:
    digest = client.tdigest()
    assert digest.create("d", 200)
    assert digest.add("d", [1, 2, 3, 4, 5.5]) == b"OK"
    assert [digest.min("d"), digest.max("d")] == [1, 5.5]
    assert digest.quantile("d", 0, 0.5, 1) == [1, 3, 5.5]
    assert digest.cdf("d", 0, 3, 9) == [0, 0.5, 1]
    assert digest.rank("d", 0, 2, 9) == [-1, 1, 5]
    assert digest.revrank("d", 0, 2, 9) == [5, 3, -1]
    assert digest.byrank("d", 0, 1, 9) == [1, 2, math.inf]
    assert digest.byrevrank("d", 0, 1, 9) == [5.5, 4, -math.inf]
    assert digest.trimmed_mean("d", 0.2, 0.8) == 3

    assert digest.merge("m", 1, "d", compression=50, override=True) == b"OK"
    info = digest.info("m")
    assert [info["compression"], info["merged_weight"] + info["unmerged_weight"]] == [50, 5]
    assert digest.reset("d") == b"OK"
    assert math.isnan(digest.min("d"))


@pytest.mark.parametrize("protocol", [None, 2])
def test_legacy_responses(port: int, protocol: int | None) -> None:
    """redis-py's default shapes come from other parsers than those above."""
    with Redis(HOST, port, protocol=protocol) as client:
        bf, cf, topk, digest = client.bf(), client.cf(), client.topk(), client.tdigest()
        assert [bf.add("b", "a"), bf.info("b")["insertedNum"]] == [1, 1]
        assert [cf.add("c", "a"), cf.info("c")["insertedNum"]] == [1, 1]
        client.cms().initbydim("s", 100, 5)
        assert client.cms().info("s")["width"] == 100
        topk.reserve("t", 1, 100, 5, 0.9)
        assert topk.incrby("t", ["a", "b"], [1, 5]) == [None, "a"]
        assert topk.list("t", withcount=True) == ["b", 5]
        assert float(topk.info("t")["decay"]) == 0.9
        digest.create("d")
        digest.add("d", [1.5, 2.5])
        assert digest.quantile("d", 0, 1) == [1.5, 2.5]
        assert digest.info("d")["compression"] == 100
