// Repeated runs in the page.

import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { command, repeatedRuns } from "../support.js";
import {
  choose,
  drop,
  expect,
  expectClipboard,
  expectState,
  finding,
  fixture,
  open,
  report,
  table,
  test,
  written,
} from "./support.js";

test.use({ permissions: ["clipboard-read", "clipboard-write"] });

const heading = (page) => page.getByRole("heading", { level: 1 });

test("two folders that are dropped together can be compared, as in the command", async ({ page }) => {
  const sides = [repeatedRuns("base", 1), repeatedRuns("after", 1.5)];
  await drop(page, sides);
  await page.getByRole("button", { name: "Compare them instead" }).click();
  await expect(heading(page)).toHaveText("base → after");
  await expect(finding(page, "Wall time rose by 14.9%, and “tokenize” changed most.")).toBeVisible();
  expect(await report(page)).toEqual(JSON.parse(command("compare", ...sides, "--format", "json")));

  await table(page, "Spans by name").getByRole("button", { name: "tokenize" }).click();
  await expect(page.getByRole("img", { name: /^“tokenize” in each run/ })).toBeVisible();
  await page.getByRole("button", { name: "Copy findings" }).click();
  await expectClipboard(page).toMatch(/Before: base · Chrome JSON · 6 repeated runs[\s\S]*After: after/);

  await page.getByLabel("Read folders as").selectOption("The parts of one run");
  await expect(page.getByText("Before: base · Chrome JSON · 6 files, read as the parts of one run")).toBeVisible();
});

test("a filter reads repeated runs again, and keeps its field", async ({ page }) => {
  await choose(page, "Open folder", repeatedRuns("base", 1));
  await page.getByLabel("Compare", { exact: true }).click();
  await choose(page, "With a folder", repeatedRuns("slower", 1.5));
  await expect(heading(page)).toHaveText("base → slower");
  await page.getByLabel("Keep").pressSequentially("parse", { delay: 80 });
  await expect(finding(page, "The totals are the same")).toBeVisible();
  await expect(page.getByLabel("Keep")).toHaveValue("parse");
  await expect(page.getByLabel("Keep")).toBeFocused();
});

test("a folder of runs can be shown as a trend, as in the command", async ({ page }) => {
  repeatedRuns("nightly", 1);
  const folder = repeatedRuns("nightly", 1.5, 6, 7);
  await choose(page, "Open folder", folder);
  await page.getByRole("button", { name: "as a trend of runs" }).click();
  await expect(finding(page, "at run 7, and “tokenize” shifted most")).toBeVisible();
  await expect(page.getByRole("img", { name: /^Totals by run/ })).toBeVisible();
  expect(await report(page)).toEqual(JSON.parse(command("trend", folder, "--format", "json")));
});

test("a saved report is a baseline, and two saved reports are compared at once", async ({ page }) => {
  const baseline = written("before.json", readFileSync(fixture("version-1/build.json")));
  await open(page, baseline);
  await drop(page, [resolve(fixture("build-slower.json"))], 1000);
  await expect(finding(page, "“Link ü” went from 6.00 s to 8.00 s")).toBeVisible();
  await drop(page, [
    written("after.json", command("report", fixture("build-slower.json"), "--format", "json")),
    baseline,
  ]);
  await expect(heading(page)).toHaveText("before.json → after.json");
  await expectState(page, "ready");
});
