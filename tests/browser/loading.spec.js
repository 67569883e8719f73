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
