// Asks its own server on loopback five times: `node client.mjs DELAY_MS`.
import { createServer, get } from "node:http";

const server = createServer((_, response) => setTimeout(() => response.end("ok"), Number(process.argv[2])));
await new Promise((resolve) => server.listen(0, "127.0.0.1", () => resolve(undefined)));
const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
for (let request = 0; request < 5; request++) {
  await new Promise((resolve) => get({ host: "127.0.0.1", port }, (response) => response.resume().on("end", resolve)));
}
process.exit();
