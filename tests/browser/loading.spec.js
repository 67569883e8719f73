import { mkdirSync, readFileSync } from "node:fs";
import { dirname } from "node:path";
import { gzipSync } from "node:zlib";
import {
  choose,
  commandReport,
  drop,
  expect,
  expectState,
  firstCells,
  fixture,
  manyNames,
  open,
  openSection,
  pick,
  report,
  showEvidence,
  slowTrace,
  test,
  written,
} from "./support.js";

test("a picked trace gives its finding and its table", async ({ page }) => {
  await expectState(page, "idle");
  await open(page, fixture("build.json"));
  await expect(page.getByRole("list", { name: "Findings" })).toContainText("“Link ü” takes the most time: 6.00 s");
  await openSection(page, "Spans");
  await expect(firstCells(page, "Spans by name")).toHaveText(["Link ü", "Compile", "Build"]);
});

test("a folder dropped anywhere opens as one trace", async ({ page }) => {
  const trace = readFileSync(fixture("build.json"));
  written("run/deeper/b~", gzipSync(readFileSync(fixture("build-slower.json"))));
  written("run/gc-09:15:02.log", readFileSync(fixture("go-gc.log")));
  const folder = dirname(written("run/a.json", trace));
  await drop(page, [folder]);
  await expectState(page, "ready");
  await expect(page.getByRole("banner")).toContainText("3 files");
  expect(await report(page)).toEqual(commandReport(folder));
});

test("an empty folder in the folder picker gives advice", async ({ page }) => {
  const folder = test.info().outputPath("empty");
  mkdirSync(folder, { recursive: true });
  await choose(page, "Open folder", folder);
  await expect(page.getByRole("alert")).toContainText("choose a trace, or a folder that holds one");
});

test("after an error the next file opens", async ({ page }) => {
  await pick(page, written("notes.json", "Dear diary"));
  await expectState(page, "error");
  await expect(page.getByRole("alert")).toContainText("notes.json is text but not a trace");
  await open(page, fixture("build.json"));
  await expect(page.getByRole("alert")).toHaveCount(0);
});

test("Cancel stops a load that would take minutes, and the next file opens", async ({ page }) => {
  await pick(page, slowTrace());
  await expect(page.getByRole("progressbar")).toBeVisible();
  const workers = page.workers();
  await page.getByRole("button", { name: "Cancel" }).click();
  await expectState(page, "idle");
  await expect.poll(() => workers.some((worker) => !page.workers().includes(worker))).toBe(true);
  await open(page, fixture("build.json"));
});

test("Cancel works while the browser is still giving the sizes of many files", async ({ page }) => {
  // At this pace the sizes take 100 s, so on any machine Cancel comes first unless the page is blocked.
  await page.evaluate(() => {
    const { get } = Object.getOwnPropertyDescriptor(Blob.prototype, "size");
    window.measured = new Set();
    Object.defineProperty(File.prototype, "size", {
      get() {
        const end = performance.now() + (window.measured.has(this) ? 0 : 200);
        while (performance.now() < end);
        window.measured.add(this);
        return get.call(this);
      },
    });
  });
  const file = (_, n) => ({ name: `${n}.json`, mimeType: "text/plain", buffer: Buffer.from("[]") });
  await pick(page, Array.from({ length: 500 }, file));
  await page.getByRole("button", { name: "Cancel" }).click();
  await expectState(page, "idle");
  const count = await page.evaluate(() => window.measured.size);
  expect(count).toBeGreaterThan(0);
  expect(count).toBeLessThan(500);
  await open(page, fixture("build.json"));
  expect(await page.evaluate(() => window.measured.size)).toBe(count + 1);
});

test("too many files are refused before the browser is asked for any size", async ({ page }) => {
  const picker = page.locator("input[type=file]").first();
  await picker.evaluate((input) => {
    window.sizesGiven = 0;
    const file = Object.defineProperty(new File(["[]"], "a.json"), "size", { get: () => ++window.sizesGiven });
    Object.defineProperty(input, "files", { value: Array(100_001).fill(file) });
  });
  await picker.dispatchEvent("change");
  await expect(page.getByRole("alert")).toContainText("more than 100,000 files");
  expect(await page.evaluate(() => window.sizesGiven)).toBe(0);
});

test("a streamed file that is cut short shows its good part and the position", async ({ page }) => {
  const bytes = readFileSync(manyNames(100_000)).subarray(0, 5_000_000);
  const path = written("cut.json", bytes);
  await open(page, path);
  await showEvidence(page, "Data was lost");
  await expect(page.getByRole("table")).toContainText(`At byte ${bytes.lastIndexOf("{").toLocaleString("en")}`);
  expect(JSON.stringify(await report(page))).toBe(JSON.stringify(commandReport(path)));
});

test("every sample opens with one click and loses no data", async ({ page }) => {
  for (const { title } of JSON.parse(readFileSync("www/samples/samples.json", "utf8"))) {
    await page.getByRole("button", { name: title }).click();
    await expectState(page, "ready");
    const { source, findings } = await report(page);
    expect(findings.length, title).toBeGreaterThan(0);
    expect(source.problems.filter(({ severity }) => severity === "lost")).toEqual([]);
    await page.getByRole("button", { name: "tracedrop", exact: true }).click();
  }
});
