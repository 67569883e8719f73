// Serves page.js on loopback, and records each of its cases with Chromium: `node record_pages.mjs OUT_FOLDER CHROMIUM`.
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

// Unlike `import`, `require` also looks in NODE_PATH.
const { chromium } = createRequire(import.meta.url)("playwright-core");
const [folder, executablePath] = process.argv.slice(2);

const TIMELINE = ["devtools.timeline", "disabled-by-default-devtools.timeline", "v8.execute", "loading"];
const STACKS = [...TIMELINE, "disabled-by-default-devtools.timeline.stack"];
const SAMPLES = [...TIMELINE, "disabled-by-default-v8.cpu_profiler"];
const INTERNALS = ["toplevel", "blink", "v8"];
const RECORDINGS = [
  ["thrash.json", STACKS],
  ["thrash.pftrace", STACKS],
  ["thrash-no-stacks.json", ["devtools.timeline"]],
  ["thrash-internals.json", INTERNALS],
  ["thrash-samples.json", SAMPLES],
  ["batched.json", STACKS],
  ["stutter.json", SAMPLES],
  ["smooth.json", SAMPLES],
  ["animation.json", STACKS],
  ["styles.json", STACKS],
  ["script.json", [...TIMELINE, "toplevel", "v8"]],
  ["script.pftrace", TIMELINE],
  ["chunked.json", TIMELINE],
  ["timer.json", TIMELINE],
  ["promise.json", SAMPLES],
  ["request.json", STACKS],
  ["layout.json", TIMELINE],
  ["garbage.json", TIMELINE],
  ["startup.json", TIMELINE],
];
const FLAGS = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"];
const OFFLINE = ["--disable-background-networking", "--disable-component-update"];
const HTML = `<!doctype html><style>.dark div { color: gray }</style><button>Go</button><div id="list"></div>
<script src="/page.js"></script>`;

const server = createServer(async (request, response) => {
  if (request.url === "/slow") await sleep(300);
  const isScript = request.url === "/page.js";
  response.setHeader("content-type", isScript ? "text/javascript" : "text/html");
  response.end(isScript ? readFileSync(new URL("page.js", import.meta.url)) : HTML);
});
await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
const browser = await chromium.launch({ executablePath, args: [...FLAGS, ...OFFLINE] });
const session = await browser.newBrowserCDPSession();

async function stopTracing() {
  const complete = new Promise((resolve) => session.once("Tracing.tracingComplete", resolve));
  await session.send("Tracing.end");
  const [{ stream }, parts] = [await complete, []];
  for (;;) {
    const { data, base64Encoded, eof } = await session.send("IO.read", { handle: stream });
    parts.push(Buffer.from(data, base64Encoded ? "base64" : "utf8"));
    if (eof) return Buffer.concat(parts);
  }
}

for (const [file, includedCategories] of RECORDINGS) {
  const [name] = file.split(/[-.]/);
  const page = await browser.newPage();
  const load = () => page.goto(`http://127.0.0.1:${server.address().port}/?case=${name}`);
  if (name !== "startup") await load().then(() => sleep(300));
  await session.send("Tracing.start", {
    transferMode: "ReturnAsStream",
    streamFormat: file.endsWith(".json") ? "json" : "proto",
    traceConfig: { includedCategories, excludedCategories: ["*"] },
  });
  if (name === "startup") await load();
  for (let click = 0; click < 3; click++) {
    await page.mouse.click(20, 15);
    await sleep(500);
  }
  await page.evaluate(() => new Promise((resolve) => requestIdleCallback(resolve)));
  writeFileSync(join(folder, `chromium-${file}`), await stopTracing());
  await page.close();
}
await browser.close();
server.close();
