// From a profile's verdict to its function, its callers and its flame graph.

import {
  choose,
  expect,
  finding,
  firstCells,
  fixture,
  open,
  openSection,
  showEvidence,
  table,
  test,
  written,
} from "./support.js";

const TICKETS = fixture("tickets.pprof.gz");

test("the verdict names the program's function, and leads to its callers and callees", async ({ page }) => {
  await open(page, TICKETS);
  await expect(page.getByRole("heading", { name: /“main.isTicket” is the hot spot/ })).toBeInViewport();
  await expect(page.getByRole("navigation").getByRole("button", { name: "Spans" })).toHaveCount(0);
  await showEvidence(page, "is the hot spot");
  await expect(firstCells(page, "Callers").first()).toHaveText("main.search");
  // go tool pprof gives regexp.MustCompile a total of 2,220 ms.
  await expect(table(page, "Callees").getByRole("row").nth(1)).toContainText(/regexp\.MustCompile.*2\.22 s/);
});

test("the flame graph can hide library frames", async ({ page }) => {
  await open(page, TICKETS, "Flame graph");
  const paths = page.getByRole("region", { name: "Flame graph" }).getByRole("table").last();
  await expect(paths).toContainText("runtime.");
  await page.getByLabel("Show", { exact: true }).selectOption({ index: 1 });
  await expect(paths).not.toContainText("runtime.");
  await expect(paths).toContainText("main.isTicket");
  await openSection(page, "Summary");
  await expect(finding(page, "is the hot spot")).toBeVisible();
});

test("a comparison of two profiles names the function that grew", async ({ page }) => {
  const profile = (name, parse) => written(name, `main;load;parse ${parse}\nmain;save;write 300\nmain;save 20\n`);
  await open(page, profile("before.folded", 100));
  await page.getByLabel("Compare", { exact: true }).click();
  await choose(page, "With files", profile("after.folded", 900));
  await expect(finding(page, "“parse” rose by 800")).toBeVisible();
  await expect(page.getByRole("img", { name: /^Change by call path/ })).toBeVisible();
});
