// A server on loopback that asks itself a few times: `node server.cjs CASE`. It works in the current folder.
const { execFileSync } = require("node:child_process");
const crypto = require("node:crypto");
const fs = require("node:fs");
const http = require("node:http");
const { promisify } = require("node:util");
const { Worker } = require("node:worker_threads");
const zlib = require("node:zlib");

function compute(milliseconds) {
  for (const end = performance.now() + milliseconds; performance.now() < end; );
}

const data = crypto.randomBytes(8 << 20);
fs.writeFileSync("data.bin", data);
const cases = {
  "sync-read": () => {
    for (let turn = 0; turn < 20; turn++) fs.readFileSync("data.bin");
  },
  "sync-small": () => {
    for (let turn = 0; turn < 600; turn++) fs.appendFileSync("audit.log", "line\n", { flush: true });
  },
  "async-read": () => fs.promises.readFile("data.bin"),
  "sync-hash": () => crypto.pbkdf2Sync("word", "salt", 300_000, 64, "sha512"),
  "async-hash": () => promisify(crypto.pbkdf2)("word", "salt", 100_000, 64, "sha512"),
  "sync-zip": () => zlib.gzipSync(data),
  "sync-child": () => execFileSync("sleep", ["0.2"]),
  timer: () => new Promise((resolve) => setTimeout(() => resolve(compute(200)), 5)),
  promise: () => fs.promises.stat("data.bin").then(() => compute(200)),
  worker: () => {
    const source = `${compute}; setTimeout(() => compute(200));`;
    return new Promise((resolve) => new Worker(source, { eval: true }).on("exit", resolve));
  },
  startup: () => {},
};

const chosen = process.argv[2];
if (chosen === "startup") {
  for (let turn = 0; turn < 40; turn++) fs.readFileSync("data.bin");
  compute(300);
}
const server = http.createServer(async (_, response) => {
  await cases[chosen]();
  response.end("done");
});
server.listen(0, "127.0.0.1", function ask(left = 8) {
  if (left === 0) return server.close();
  http.get({ host: "127.0.0.1", port: server.address().port, agent: false }, (response) => {
    response.resume().on("end", () => setTimeout(ask, 50, left - 1));
  });
});
