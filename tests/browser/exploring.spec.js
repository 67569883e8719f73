import { readFileSync } from "node:fs";
import {
  commandReport,
  drag,
  expect,
  firstCells,
  fixture,
  manyNames,
  open,
  openSection,
  report,
  table,
  test,
  written,
} from "./support.js";

const picture = (chart) => chart.evaluate((canvas) => canvas.toDataURL());

test("a drag chooses a range that every section follows, and a click clears it", async ({ page }) => {
  await open(page, fixture("build.json"), "Spans");
  await drag(page, page.getByRole("img", { name: "Busy threads" }), 0.5, 0.75);
  await expect(firstCells(page, "Spans by name")).toHaveText(["Link ü", "Build"]);
  await openSection(page, "Threads");
  await expect(firstCells(page, "Threads by busy time")).toHaveText(["main"]);

  const shown = await report(page);
  expect(shown.range.from_ns / 1e9).toBeCloseTo(5, 1);
  const range = ["--from", `${shown.range.from_ns}ns`, "--to", `${shown.range.to_ns}ns`];
  expect(shown).toEqual(commandReport(fixture("build.json"), ...range));

  await page.getByRole("button", { name: "Clear range" }).click();
  await expect(firstCells(page, "Threads by busy time")).toHaveText(["main", "helper"]);
});

test("a chart shows values on hover, and its legend hides a series", async ({ page }) => {
  await open(page, fixture("build.json"));
  await openSection(page, "Throughput");
  const chart = page.getByRole("img", { name: "Running at once" });
  await chart.hover();
  await expect(page.getByRole("tooltip")).toContainText("Spans2Busy threads1");

  const before = await picture(chart);
  await page.getByRole("list", { name: "Series of Running at once" }).getByRole("button", { name: "Spans" }).click();
  await expect.poll(() => picture(chart)).not.toBe(before);
  await chart.hover();
  await expect(page.getByRole("tooltip")).not.toContainText("Spans");
});

test("the cumulative chart follows the chosen names", async ({ page }) => {
  await open(page, fixture("build.json"));
  await openSection(page, "Cumulative");
  await page.getByText("Names All").click();
  await page.getByRole("checkbox", { name: "Compile" }).check();
  await expect(table(page, "Milestones").getByRole("cell")).toHaveText(["Compile", "3", "1.50 s", "3.00 s", "3.00 s"]);
});

test("a table of a million rows scrolls, sorts and filters, with few rows in the page", async ({ page }) => {
  await open(page, manyNames(1_000_000), "Spans");
  const names = firstCells(page, "Spans by name");
  await expect(names.first()).toHaveText("name 1000000");
  // On a busy machine a turn of the wheel can miss a table that has only just appeared.
  await expect(async () => {
    await table(page, "Spans by name").hover();
    await page.mouse.wheel(0, 20_000_000);
    await expect(names.last()).toHaveText("name 1", { timeout: 3000 });
  }).toPass({ timeout: 60_000 });
  expect(await names.count()).toBeLessThan(50);

  await page.getByRole("button", { name: "Name", exact: true }).click();
  await expect(names.nth(1)).toHaveText("name 10");
  await page.getByRole("searchbox", { name: "Filter Spans by name" }).fill("E 777777");
  await expect(names).toHaveText(["name 777777"]);
});

test("slicetrace's text can be copied", async ({ page, context }) => {
  await context.grantPermissions(["clipboard-read", "clipboard-write"]);
  await open(page, fixture("bigslice.json"), "bigslice");
  await page.getByRole("button", { name: "Copy", exact: true }).click();
  await expect(page.getByRole("button", { name: "Copied" })).toBeVisible();
  expect(await page.evaluate(() => navigator.clipboard.readText())).toBe(readFileSync(fixture("bigslice.txt"), "utf8"));
});

test("a name that looks like markup stays text", async ({ page }) => {
  const name = "<img src=x onerror=alert(1)>";
  await open(page, written("markup.json", JSON.stringify([{ ph: "X", name, tid: name, ts: 0, dur: 5 }])));
  for (const section of ["Spans", "Threads", "Throughput"]) {
    await openSection(page, section);
    await expect(page.getByRole("region", { name: section, exact: true })).toContainText(name);
    await expect(page.locator("img")).toHaveCount(0);
  }
});

test.describe("on a dense, dark screen", () => {
  test.use({ deviceScaleFactor: 2, colorScheme: "dark" });

  test("charts have a pixel for each of the screen's, and follow the theme", async ({ page }) => {
    await open(page, fixture("build.json"));
    const chart = page.getByRole("img", { name: "Busy threads" });
    expect(await chart.evaluate((canvas) => canvas.width / canvas.clientWidth)).toBe(2);
    const dark = await picture(chart);
    await page.getByRole("button", { name: "Light" }).click();
    await expect.poll(() => picture(chart)).not.toBe(dark);
  });
});
