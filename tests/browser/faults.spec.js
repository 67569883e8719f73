// Each fault ends in a report or a message, and the next drop works.

import { appendFileSync, rmSync } from "node:fs";
import { gzipSync } from "node:zlib";
import {
  drop,
  expect,
  expectState,
  firstCells,
  fixture,
  manyNames,
  open,
  openSection,
  pick,
  slowTrace,
  table,
  test,
  written,
} from "./support.js";

const die = (worker) =>
  worker.evaluate(() =>
    setTimeout(() => {
      throw new Error("synthetic fault");
    }),
  );

test.afterEach(async ({ page }) => {
  await open(page, fixture("build.json"), "Spans");
  await expect(firstCells(page, "Spans by name")).toHaveText(["Link ü", "Compile", "Build"]);
});

test("a worker dies during a load", async ({ page }) => {
  await pick(page, slowTrace());
  await expect(page.getByRole("progressbar")).toBeVisible();
  await expect(async () => {
    for (const worker of page.workers()) die(worker).catch(() => {});
    await expect(page.getByRole("alert")).toContainText("tracedrop stopped", { timeout: 1000 });
  }).toPass();
});

test("a worker dies under a section, and the same file does not open there again", async ({ page }) => {
  await open(page, fixture("hotspot.log"));
  await openSection(page, "Collections");
  await expect(async () => {
    for (const worker of page.workers()) die(worker).catch(() => {});
    await expect(page.getByRole("alert")).toContainText("tracedrop stopped", { timeout: 1000 });
  }).toPass();
  await open(page, fixture("hotspot.log"));
  await expect(page.getByRole("region", { name: "Summary", exact: true })).toBeVisible();
});

for (const [fault, cause] of Object.entries({ vanishes: rmSync, changes: (path) => appendFileSync(path, " ") })) {
  test(`a file ${fault} while another is read`, async ({ page }) => {
    const [slow, last] = [slowTrace(40), manyNames(100)];
    await pick(page, [slow, last]);
    cause(last);
    await expectState(page, "ready");
    await openSection(page, "Problems");
    await expect(page.getByRole("table")).toContainText(/many\.json.*changed or moved/);
  });

  test(`a file ${fault} while it is read`, async ({ page }) => {
    const path = slowTrace(300);
    await pick(page, path);
    await expect(page.getByRole("progressbar")).toBeVisible();
    cause(path);
    await expect(page.getByText(/slow\.gz.*changed or moved/).first()).toBeVisible();
  });

  test(`a file ${fault} before a span's arguments are read from it`, async ({ page }) => {
    const path = manyNames(3);
    await open(page, path, "Spans");
    cause(path);
    await table(page, "Spans by name").getByRole("row").nth(1).getByRole("button").last().click();
    await expect(page.getByText(/arguments.*(changed|moved)/i)).toBeVisible();
  });
}

test("a drop during a load takes its place", async ({ page }) => {
  await pick(page, slowTrace());
  await expect(page.getByRole("progressbar")).toBeVisible();
  await drop(page, [written("next.gz", gzipSync('[{"ph":"X","name":"next","ts":0,"dur":1}]'))]);
  await expect(page.getByRole("banner")).toContainText("next.gz");
  await expectState(page, "ready");
  await openSection(page, "Spans");
  await expect(firstCells(page, "Spans by name")).toHaveText(["next"]);
});

async function heldBytes(page) {
  const devtools = await page.context().newCDPSession(page);
  await devtools.send("HeapProfiler.collectGarbage");
  const { usedSize, backingStorageSize } = await devtools.send("Runtime.getHeapUsage");
  return usedSize + backingStorageSize;
}

test("the page starts every worker, because Firefox can hang in a worker that starts workers", async ({
  context,
  site,
}) => {
  const page = await context.newPage();
  let workerCount = 0;
  page.on("worker", () => workerCount++);
  await page.addInitScript(() => {
    window.startedByPage = 0;
    window.Worker = class extends Worker {
      number = ++window.startedByPage;
    };
  });
  await page.goto(site);
  await open(page, fixture("build.json"));
  expect(workerCount).toBeGreaterThan(1);
  expect(workerCount).toBeLessThanOrEqual(await page.evaluate(() => window.startedByPage));
});

test("fifty loads leave no more workers or memory than five", async ({ page }) => {
  async function after(loads) {
    for (let load = 0; load < loads; load++) await open(page, fixture(load % 2 ? "hotspot.log" : "bigslice.json"));
    // The owner of the trace, and the spare with its helpers.
    const most = 2 + (await page.evaluate(() => Math.min(navigator.hardwareConcurrency, 7)));
    await expect.poll(() => page.workers().length).toBeLessThanOrEqual(most);
    return heldBytes(page);
  }
  const [early, late] = [await after(5), await after(45)];
  expect(late - early).toBeLessThan(1.2e6);
});
