// Every command that node-redis has a method for.
import { deepEqual, ok, rejects } from "node:assert/strict";
import { RESP_TYPES } from "redis";
import { testBoth } from "./protocols.js";

/** @type {(actual: unknown, expected: unknown) => void} */
const same = deepEqual;

testBoth("Bloom filter", async ({ bf }) => {
  same(await bf.reserve("f", 0.0001, 1000, { EXPANSION: 4 }), "OK");
  same([await bf.add("f", "a"), await bf.add("f", "a")], [true, false]);
  same(await bf.mAdd("f", ["a", "b", Buffer.of(255, 0)]), [false, true, true]);
  same(await bf.insert("f", ["b", "c"], { NOCREATE: true }), [false, true]);
  same([await bf.exists("f", "a"), await bf.exists("f", "z")], [true, false]);
  same(await bf.mExists("f", [Buffer.of(255, 0), "z"]), [true, false]);
  same(await bf.card("f"), 4);
  const { Size, ...info } = await bf.info("f");
  ok(Size > 1000);
  same(info, {
    Capacity: 1000,
    "Number of filters": 1,
    "Number of items inserted": 4,
    "Expansion rate": 4,
  });
});

testBoth("Bloom filter refusals", async ({ bf }) => {
  await rejects(bf.insert("f", "a", { NOCREATE: true }), /not found/);
  await bf.insert("f", ["a", "b"], { CAPACITY: 2, ERROR: 0.0001, NONSCALING: true });
  same((await bf.info("f"))["Expansion rate"], null);
  await rejects(bf.add("f", "c"), /is full/);
  await rejects(bf.reserve("f", 0.01, 10), /item exists/);
});

testBoth("cuckoo filter", async ({ cf }) => {
  same(await cf.reserve("f", 1000, { BUCKETSIZE: 4, MAXITERATIONS: 30, EXPANSION: 2 }), "OK");
  same([await cf.add("f", "a"), await cf.add("f", "a")], [true, true]);
  same([await cf.addNX("f", "a"), await cf.addNX("f", "b")], [false, true]);
  same(await cf.insert("f", ["a", "c"], { NOCREATE: true }), [true, true]);
  same(await cf.insertNX("f", ["c", "d"]), [0, 1]);
  same(await cf.count("f", "a"), 3);
  same([await cf.del("f", "b"), await cf.del("f", "b")], [true, false]);
  same([await cf.exists("f", "a"), await cf.exists("f", "b")], [true, false]);
  same(await cf.mExists("f", ["b", "c"]), [false, true]);
  const info = await cf.info("f");
  same([info["Number of items inserted"], info["Number of items deleted"]], [5, 1]);
  same([info["Bucket size"], info["Expansion rate"], info["Max iterations"]], [4, 2, 30]);
});

for (const family of /** @type {const} */ (["bf", "cf"])) {
  testBoth(`${family} dump and load`, async (client) => {
    const filters = client.withTypeMapping({ [RESP_TYPES.BLOB_STRING]: Buffer })[family];
    const items = Array.from({ length: 2000 }, (_, n) => `item:${n}`);
    await filters.insert("from", items, { CAPACITY: 500 });
    let { iterator, chunk } = await filters.scanDump("from", 0);
    while (iterator && chunk) {
      same(await filters.loadChunk("to", iterator, chunk), "OK");
      ({ iterator, chunk } = await filters.scanDump("from", iterator));
    }
    same(await filters.mExists("to", items), Array(items.length).fill(true));
    const others = items.map((item) => `other:${item}`);
    same(await filters.mExists("to", others), await filters.mExists("from", others));
  });
}

testBoth("count-min sketch", async ({ cms }) => {
  same(await cms.initByDim("a", 2000, 7), "OK");
  same(await cms.initByProb("b", 0.001, 0.01), "OK");
  same(await cms.incrBy("a", { item: "x", incrementBy: 5 }), [5]);
  same(await cms.incrBy("b", [{ item: "y", incrementBy: 3 }]), [3]);
  same(await cms.merge("b", ["a", "b"]), "OK");
  same(await cms.merge("a", [{ name: "b", weight: 2 }]), "OK");
  same(await cms.query("a", ["x", "y", "z"]), [10, 6, 0]);
  const { width, depth, count } = await cms.info("a");
  same([width, depth, count], [2000, 7, 16]);
});

testBoth("Top-K", async ({ topK }) => {
  same(await topK.reserve("t", 2, { width: 100, depth: 5, decay: 0.9 }), "OK");
  same(await topK.add("t", ["a", "a", "b"]), [null, null, null]);
  same(await topK.incrBy("t", { item: "c", incrementBy: 10 }), ["b"]);
  same(await topK.query("t", ["a", "b"]), [true, false]);
  same(await topK.count("t", ["a", "c"]), [2, 10]);
  same(await topK.list("t"), ["c", "a"]);
  same(await topK.listWithCount("t"), [
    { item: "c", count: 10 },
    { item: "a", count: 2 },
  ]);
  same({ ...(await topK.info("t")) }, { k: 2, width: 100, depth: 5, decay: 0.9 });
});

testBoth("t-digest", async ({ tDigest }) => {
  same(await tDigest.create("d", { COMPRESSION: 200 }), "OK");
  same(await tDigest.add("d", [1, 2, 3, 4, 5.5]), "OK");
  same([await tDigest.min("d"), await tDigest.max("d")], [1, 5.5]);
  same(await tDigest.quantile("d", [0, 0.5, 1]), [1, 3, 5.5]);
  same(await tDigest.cdf("d", [0, 3, 9]), [0, 0.5, 1]);
  same(await tDigest.rank("d", [0, 2, 9]), [-1, 1, 5]);
  same(await tDigest.revRank("d", [0, 2, 9]), [5, 3, -1]);
  same(await tDigest.byRank("d", [0, 1, 9]), [1, 2, Infinity]);
  same(await tDigest.byRevRank("d", [0, 1, 9]), [5.5, 4, -Infinity]);
  same(await tDigest.trimmedMean("d", 0.2, 0.8), 3);

  same(await tDigest.merge("m", ["d"], { COMPRESSION: 50, OVERRIDE: true }), "OK");
  const info = await tDigest.info("m");
  same([info.Compression, info.Observations], [50, 5]);
  same(await tDigest.reset("d"), "OK");
  same(await tDigest.min("d"), NaN);
});
