// A login server and its client. With the argument `inline`, passwords are hashed on the event loop.
import { pbkdf2, pbkdf2Sync } from "node:crypto";
import { createServer, get } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";

function answer(request, response) {
  const job = ["example", "salt", 600_000, 64, "sha512"];
  if (request.url !== "/login") response.end("ok");
  else if (process.argv[2] === "inline") response.end(pbkdf2Sync(...job).toString("hex"));
  else pbkdf2(...job, (_, key) => response.end(key.toString("hex")));
}

const server = createServer((request, response) => request.resume().on("end", () => answer(request, response)));
await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));

const { port } = server.address();
const call = (path) => new Promise((done) => get({ host: "127.0.0.1", port, path }, (r) => r.resume().on("end", done)));
const calls = [];
for (let i = 0; i < 120; i++) {
  calls.push(call(i % 30 === 10 ? "/login" : "/status"));
  await sleep(20);
}
await Promise.all(calls);
server.close();
