import { test } from "node:test";
import { connect } from "./connect.js";

/** @typedef {Awaited<ReturnType<typeof connect>>} Client */

/**
 * Declares a test for each protocol, on an empty server.
 * @param {string} name
 * @param {(client: Client) => Promise<void>} body
 */
export function testBoth(name, body) {
  for (const protocol of /** @type {const} */ ([2, 3])) {
    test(`${name}, RESP${protocol}`, async (context) => {
      const client = await connect(protocol);
      context.after(() => client.destroy());
      await client.flushAll();
      await body(client);
    });
  }
}
