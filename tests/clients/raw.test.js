// The commands and options that node-redis has no method for.
import { deepEqual, equal, match, ok, rejects } from "node:assert/strict";
import { RESP_TYPES } from "redis";
import { testBoth } from "./protocols.js";

/** @import { Client } from "./protocols.js" */

/** @type {(client: Client, words: string) => Promise<unknown>} */
const call = (client, words) => client.sendCommand(words.split(" "));

/** @type {(client: Client, words: string, data: string | Buffer) => Promise<unknown>} */
const bulk = (client, words, data) =>
  client.sendCommand([...words.split(" "), data], {
    typeMapping: { [RESP_TYPES.BLOB_STRING]: Buffer },
  });

/**
 * One field of INFO: an array of one in RESP2, and a map of one in RESP3.
 * @type {(client: Client, words: string) => Promise<unknown>}
 */
const field = async (client, words) => Object.values(Object(await call(client, words)))[0];

testBoth("bulk lines", async (client) => {
  equal(await bulk(client, "BF.BULKADD f LINES", "a\r\nb\n\na"), 2);
  deepEqual(await client.bf.mExists("f", ["a", "b", ""]), [true, true, false]);
  equal(await bulk(client, "BF.BULKEXISTS f LINES", "a\nz\nb\n"), 2);
  deepEqual(await bulk(client, "BF.BULKEXISTS f LINES BITMAP", "a\nz\n\nb"), Buffer.of(0b10010000));
  await rejects(bulk(client, "BF.BULKADD f LINES", Buffer.of(255)), /UTF-8/);
});

testBoth("bulk records", async (client) => {
  const records = Buffer.of(255, 0, 255, 0, 13, 10);
  deepEqual(await bulk(client, "BF.BULKADD f WIDTH 2 BITMAP", records), Buffer.of(0b10100000));
  equal(await bulk(client, "BF.BULKEXISTS f WIDTH 2", "\r\nzz"), 1);
  await rejects(bulk(client, "BF.BULKADD f WIDTH 2", "abc"));
  equal(await client.bf.card("f"), 2);
});

testBoth("merge", async (client) => {
  for (const [key, seed] of Object.entries({ a: "one", b: "one", c: "two" })) {
    await call(client, `BF.INSERT ${key} CAPACITY 1000 SEED ${seed} ITEMS ${key}`);
  }
  equal(await call(client, "BF.MERGE all 2 a b"), "OK");
  await rejects(call(client, "BF.MERGE all 1 c"), /seeds differ/);
  deepEqual(await client.bf.mExists("all", ["a", "b", "c"]), [true, true, false]);
});

testBoth("window", async (client) => {
  await call(client, "BF.RESERVE f 0.01 100 WINDOW 3600");
  deepEqual(await client.bf.mAdd("f", ["a", "a"]), [true, false]);
  equal(await field(client, "BF.INFO f WINDOW"), 3600);
  equal(await call(client, "BF.ROTATE f"), "OK");
  deepEqual(await client.bf.mExists("f", ["a", "b"]), [true, false]);
});

testBoth("options and fields", async (client) => {
  await call(client, "BF.RESERVE f 0.001 1000 EX 3600 TIGHTENING 0.25 VALIDATESCALETO 100000");
  const ttl = await client.ttl("f");
  ok(ttl > 0 && ttl <= 3600);
  await client.bf.add("f", "a");
  const number = async (/** @type {string} */ name) =>
    Number(await field(client, `BF.INFO f ${name}`));
  const exact = { CAPACITY: 1000, FILTERS: 1, ITEMS: 1, ERROR: 0.001, TIGHTENING: 0.25 };
  for (const [name, value] of Object.entries(exact)) equal(await number(name), value, name);
  ok((await number("MAXSCALEDCAPACITY")) >= 100_000);
  ok((await number("CURRENTERROR")) < 0.001);
  equal(await field(client, "BF.INFO f WINDOW"), null);
  match(String(await call(client, "BF.DEBUG f")), /^size:1,/);
  await rejects(call(client, "BF.RESERVE g 0.01 10 NONSCALING VALIDATESCALETO 1000"), /only grow/);
});

testBoth("layouts", async (client) => {
  for (const layout of ["native", "redisbloom"]) {
    await call(client, `BF.RESERVE b:${layout} 0.01 100 LAYOUT ${layout}`);
    await call(client, `CF.RESERVE c:${layout} 100 LAYOUT ${layout}`);
    equal(await field(client, `BF.INFO b:${layout} LAYOUT`), layout);
    equal(await field(client, `CF.INFO c:${layout} LAYOUT`), layout);
  }
});

testBoth("cuckoo error rate and upkeep", async (client) => {
  await call(client, "CF.RESERVE f 1000 ERROR 0.0001");
  equal(Number(await field(client, "CF.INFO f ERROR")), 0.0001);
  await client.cf.add("f", "a");
  equal(await call(client, "CF.COMPACT f"), "OK");
  match(String(await call(client, "CF.DEBUG f")), / items:1 /);
});
