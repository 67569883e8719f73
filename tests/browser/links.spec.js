// From a verdict to one request, and from a span to its links and its critical path.

import { expect, finding, firstCells, fixture, open, openSection, showEvidence, table, test } from "./support.js";

test("the slow requests lead to one request, and to the attributes of its spans", async ({ page }) => {
  await open(page, "www/samples/shop.otlp.jsonl.xz");
  await expect(finding(page, "“cache.hit = false”")).toBeInViewport();
  await showEvidence(page, "“cache.hit = false”");
  await expect(firstCells(page, "The slow cohort against the others").first()).toHaveText("rates: GET /rates");
  await firstCells(page, "Slowest requests").first().getByRole("button").click();
  await expect(page.getByRole("img", { name: /^The request's spans/ })).toBeVisible();
  await expect(firstCells(page, "The critical path by name").first()).toHaveText("rates: GET /rates");

  await openSection(page, "Requests");
  await page.getByLabel("Group by").selectOption("arg:cache.hit");
  await expect(page.getByRole("row", { name: /^false/ })).toBeVisible();
});

test("a span leads to its causes, its critical path and its arrows", async ({ page }) => {
  await open(page, fixture("tiny-flows.json"), "Spans");
  await table(page, "Spans by name").getByRole("button", { name: "collect" }).click();
  await table(page, "Slowest spans").getByRole("button").filter({ hasText: "collect" }).first().click();
  await expect(table(page, "Links")).toContainText(/caused by.*resize.*5\.00 ms/);
  await page.getByRole("button", { name: "Show its critical path" }).click();
  await expect(firstCells(page, "The critical path by name")).toHaveText([
    "resize",
    "decode",
    "collect",
    "(flow wait)",
  ]);

  await page.goBack();
  await page.getByRole("button", { name: "Show it on the timeline" }).click();
  const timeline = page.getByRole("img", { name: "Spans over time" });
  const selection = page.getByRole("region", { name: "Selection" });
  await expect(selection).toContainText("One span: “collect”");
  await selection.getByRole("button", { name: "resize" }).click();
  await expect(selection).toContainText("One span: “resize”");
  await expect(timeline).toBeVisible();
});
