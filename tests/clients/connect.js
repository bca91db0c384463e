import { createClient } from "redis";

/**
 * Connects to the server that servers.py started. Tests flush it, so there is no default port.
 * @param {2 | 3} [RESP]
 */
export function connect(RESP) {
  const port = Number(process.env.REDIS_PORT);
  if (!port) throw new Error("REDIS_PORT is not set; use tests/clients/run");
  const socket = { host: "127.0.0.1", port, reconnectStrategy: /** @type {const} */ (false) };
  return createClient({ RESP, socket }).connect();
}
