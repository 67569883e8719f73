import { once } from "node:events";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { dirname } from "node:path";
import { pathToFileURL } from "node:url";
import { gzipSync } from "node:zlib";
import { serve } from "../../scripts/lib/serve.mjs";
import { drop, expect, fixture, open, openSection, saved, test, written } from "./support.js";

const workerIsInControl = (page) =>
  expect.poll(() => page.evaluate(() => !!navigator.serviceWorker.controller)).toBe(true);

test("after one visit the site works with its host gone, and a later visit gets a new version", async ({ page }) => {
  const folder = test.info().outputPath("site");
  cpSync("dist", folder, { recursive: true });
  const site = await serve(folder);
  await page.goto(site.url);
  await workerIsInControl(page);

  const index = `${folder}/index.html`;
  writeFileSync(index, readFileSync(index, "utf8").replace("<html ", '<html data-version="next" '));
  await page.reload();
  await expect(page.locator("html")).toHaveAttribute("data-version", "next");

  await site.close();
  await page.reload();
  await expect(page.locator("html")).toHaveAttribute("data-version", "next");
  await open(page, fixture("build.json"));
});

test("the first visit is enough to work offline", async ({ page }) => {
  const site = await serve("dist");
  await page.goto(site.url);
  await workerIsInControl(page);
  await site.close();
  await page.reload();
  await open(page, fixture("build.json"));
});

test("the one file works from disk, away from the others", async ({ page }) => {
  const copy = test.info().outputPath("tracedrop.html");
  cpSync("dist/tracedrop.html", copy);
  await page.goto(pathToFileURL(copy).href);
  await open(page, fixture("build.json"));
  await expect(page.getByRole("img", { name: "Busy threads" })).toBeVisible();
});

test("from disk, a dropped folder loses no file, and a dropped file opens too", async ({ page }) => {
  await page.goto(pathToFileURL("dist/tracedrop.html").href);
  written("run/gc-09:15:02.log", readFileSync(fixture("go-gc.log")));
  const trace = written("run/a.json", readFileSync(fixture("build.json")));
  await drop(page, [dirname(trace)]);
  await expect(page.getByRole("banner")).toContainText("2 files");
  await drop(page, [trace]);
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("a.json");
});

test("analysing a trace makes no request, and the policy would refuse one", async ({ page, context, site }) => {
  await workerIsInControl(page);
  const requests = [];
  context.on("request", (request) => requests.push(request.url()));
  await open(page, fixture("build.json"));
  await openSection(page, "Throughput");
  await expect(page.getByRole("img", { name: "Completions per second" })).toBeVisible();
  expect(requests.filter((url) => !/^(blob|data):/.test(url))).toEqual([]);

  const tryFetch = (url) =>
    fetch(url, { mode: "no-cors" }).then(
      () => "sent",
      () => "refused",
    );
  expect((await page.request.get(site)).ok()).toBe(true);
  expect(await page.evaluate(tryFetch, site)).toBe("refused");
  // A worker may end while it is asked.
  await expect(async () => expect(await page.workers()[0].evaluate(tryFetch, site)).toBe("refused")).toPass();
});

test("the one file is at most 4 MB, and 2.4 MB gzipped", () => {
  const page = readFileSync("dist/tracedrop.html");
  expect(page.length).toBeLessThanOrEqual(4e6);
  expect(gzipSync(page).length).toBeLessThanOrEqual(2.4e6);
});

test("a host may send the folder's address on to index.html", async ({ page }) => {
  const host = createServer((request, response) => {
    if (request.url === "/path/") return response.writeHead(302, { location: "/path/index.html" }).end();
    const isScript = request.url.endsWith(".js");
    response.writeHead(200, { "content-type": isScript ? "text/javascript" : "text/html" });
    response.end(readFileSync(isScript ? "dist/service-worker.js" : "dist/index.html"));
  });
  await once(host.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${host.address().port}/path/`;
  await page.goto(url);
  await workerIsInControl(page);
  await page.goto(url);
  await open(page, fixture("build.json"));
  host.closeAllConnections();
  host.close();
});

test("a maintenance page does not replace the kept page, which can be saved without the host", async ({ page }) => {
  let isDown = false;
  const host = createServer((request, response) => {
    const isScript = request.url.endsWith(".js");
    response.writeHead(200, { "content-type": isScript ? "text/javascript" : "text/html" });
    response.end(
      isScript ? readFileSync("dist/service-worker.js") : isDown ? "Back soon" : readFileSync("dist/index.html"),
    );
  });
  await once(host.listen(0, "127.0.0.1"), "listening");
  await page.goto(`http://127.0.0.1:${host.address().port}/`);
  await workerIsInControl(page);
  isDown = true;
  await page.reload();
  host.closeAllConnections();
  host.close();
  await page.reload();
  await page.goto(
    pathToFileURL(await saved(page, () => page.getByRole("link", { name: "tracedrop.html" }).click())).href,
  );
  await open(page, fixture("build.json"));
});
