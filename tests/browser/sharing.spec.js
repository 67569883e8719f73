import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { command } from "../support.js";
import {
  eachSection,
  expect,
  expectState,
  exportTable,
  firstCells,
  fixture,
  open,
  openSection,
  pick,
  report,
  saved,
  saveReport,
  showEvidence,
  test,
  written,
} from "./support.js";

const MARKUP = `</text></svg></title><img src=x onerror="document.title='ran'">&amp;|=1+1\u001b[2J`;

function traceOfMarkup() {
  const events = [
    { ph: "M", name: "thread_name", pid: 1, tid: 1, args: { name: MARKUP } },
    { ph: "C", name: MARKUP, pid: 1, ts: 0, args: { [MARKUP]: 1 } },
    ...[0, 20].map((ts) => ({ ph: "X", name: MARKUP, pid: 1, tid: 1, ts, dur: 9, args: { [MARKUP]: MARKUP } })),
  ];
  return written("markup.json", JSON.stringify(events));
}

test("the page saves what the command writes", async ({ page }) => {
  await open(page, fixture("hotspot.log"));
  for (const [form, format] of Object.entries({ "As HTML": "html", "As Markdown": "markdown", "As JSON": "json" })) {
    const expected = `${command("report", fixture("hotspot.log"), "--format", format)}`;
    expect(readFileSync(await saveReport(page, form), "utf8")).toBe(expected);
  }
});

test("a saved report opens again, read-only, and its findings lead to their rows", async ({ page }) => {
  await open(page, fixture("build.json"));
  const [whole, path] = [await report(page), await saveReport(page, "As JSON")];
  await open(page, path);
  await expect(page.getByRole("banner")).toContainText("Saved report, read-only");
  expect(await report(page)).toEqual(whole);
  await expect(page.getByLabel("Group by")).toHaveCount(0);
  await openSection(page, "Throughput");
  await expect(page.getByRole("img", { name: "Completions per second" })).toBeVisible();
  await openSection(page, "Summary");
  await showEvidence(page, "takes the most time");
  await expect(firstCells(page, "Spans by name")).toHaveText(["Link ü"]);

  await pick(page, written("newer.json", JSON.stringify({ ...whole, version: 2 })));
  await expectState(page, "error");
  await expect(page.getByRole("alert")).toContainText("newer.json is a report of version 2");
});

test("a chart is saved with its title and legend", async ({ page }) => {
  await open(page, fixture("build.json"));
  await openSection(page, "Throughput");
  const save = (how) => saved(page, () => exportTable(page, "Completions per second", how));
  const [png, svg] = [readFileSync(await save("Save as PNG")), await save("Save as SVG")];
  await page.goto(pathToFileURL(svg).href);
  for (const words of ["Completions per second", "Compile", "Link ü"])
    await expect(page.locator("text", { hasText: words }).first()).toBeVisible();
  const size = await page.locator("svg").evaluate((it) => [it.width.baseVal.value, it.height.baseVal.value]);
  expect(png.readUInt32BE(16)).toBe(2 * size[0]);
  expect(Math.abs(png.readUInt32BE(20) - 2 * size[1])).toBeLessThan(8);
});

test("a saved picture is named after its trace, and tells of no clicks", async ({ page }) => {
  await open(page, fixture("build.json"));
  await openSection(page, "Timeline");
  await expect(page.getByText("Click a span")).toBeVisible();
  const path = await saved(page, () => exportTable(page, "Spans over time", "Save as SVG"));
  expect(path).toMatch(/build\.json\.timeline\..*svg$/);
  expect(readFileSync(path, "utf8")).not.toContain("Click");
});

test("markup in names stays text in the page, its HTML and its SVG", async ({ page }) => {
  await open(page, traceOfMarkup());
  const html = await saveReport(page, "As HTML");
  await openSection(page, "Throughput");
  const svg = await saved(page, () => exportTable(page, "Completions per second", "Save as SVG"));
  for await (const section of eachSection(page)) await expect(page.locator("img"), section).toHaveCount(0);
  for (const path of [html, svg]) {
    await page.goto(pathToFileURL(path).href);
    await expect(page.locator("svg text", { hasText: "</text></svg>" }).first()).toBeVisible();
    await expect(page.locator("img, script, parsererror, [src]")).toHaveCount(0);
  }
});
