// The first screen: the verdict, the chart that shows it, and the way to its evidence.

import { statSync } from "node:fs";
import {
  currentSection,
  expect,
  finding,
  firstCells,
  fixture,
  open,
  openSection,
  showEvidence,
  table,
  test,
} from "./support.js";

const STRAGGLER = fixture("straggler.clog2.log");

test("a trace opens on its verdict, with the next step and the chart in view", async ({ page }) => {
  await page.setViewportSize({ width: 1360, height: 760 });
  await open(page, STRAGGLER);
  await expect(currentSection(page)).toHaveText("Summary");
  await expect(page.getByRole("heading", { name: "Warning Rank 2 holds the job up." })).toBeInViewport();
  await expect(finding(page, "What to do: Spread this rank's extra work")).toBeInViewport();
  await expect(page.getByRole("img", { name: /^Each rank's time/ })).toBeInViewport({ ratio: 1 });
  await showEvidence(page, "Rank 2");
  await expect(table(page, "Ranks").getByRole("cell", { name: "! 9.00 s" })).toBeInViewport();
});

test("in another section the findings are one line, which leads back", async ({ page }) => {
  await open(page, STRAGGLER, "Timeline");
  await expect(page.getByRole("list", { name: "Findings" })).toHaveCount(0);
  await page.getByRole("button", { name: /^Rank 2 holds the job up/ }).click();
  await expect(currentSection(page)).toHaveText("Summary");
});

test("the evidence of a later finding is marked, and has that finding above it", async ({ page }) => {
  await open(page, fixture("library.jfr"));
  await showEvidence(page, "most of the allocated memory");
  await expect(page.getByTitle("Show all findings")).toContainText("most of the allocated memory");
  await expect(page.locator("[data-is-evidence]")).toContainText("printSlip");
  await openSection(page, "Flame graph");
  await expect(page.getByTitle("Show all findings")).toContainText("is the hot spot");
});

test("a link of release 0.1.0 without a section opens the trace's own topic, sorted", async ({ page, site }) => {
  await page.goto(`${site}#size=${statSync(STRAGGLER).size}&sort=mpi.ranks-rank-up`);
  await page.reload();
  await open(page, STRAGGLER);
  await expect(currentSection(page)).toHaveText("MPI");
  await expect(firstCells(page, "Ranks")).toHaveText(["0", "1", "2"]);

  await openSection(page, "Summary");
  await page.reload();
  await open(page, STRAGGLER);
  await expect(currentSection(page)).toHaveText("Summary");
});
