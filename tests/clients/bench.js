// Times node-redis on the cases that bench.py sends, and prints the microseconds a call of each.
import { json } from "node:stream/consumers";
import { connect } from "./connect.js";

/** @typedef {{ command: "BF.EXISTS" | "BF.MEXISTS" | "BF.MADD", warmup: string[][], timed: string[][] }} Case */

const cases = /** @type {Case[]} */ (await json(process.stdin));
const client = await connect();
/** @type {Record<Case["command"], (items: string[]) => Promise<unknown>>} */
const calls = {
  "BF.EXISTS": (items) => client.bf.exists("filter", items[0]),
  "BF.MEXISTS": (items) => client.bf.mExists("filter", items),
  "BF.MADD": (items) => client.bf.mAdd("filter", items),
};

for (const { command, warmup, timed } of cases) {
  for (const items of warmup) await calls[command](items);
  const start = performance.now();
  for (const items of timed) await calls[command](items);
  console.log(((performance.now() - start) * 1000) / timed.length);
}
await client.close();
