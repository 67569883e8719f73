// Job 5: why was this pause so long?

import { expect, fixture, open, openSection, showEvidence, table, test } from "./support.js";

test("a finding names the preempting process, and leads to the heaps of its collection", async ({ page }) => {
  await open(page, fixture("two-heaps.etl"));
  await showEvidence(page, "4.00 ms, went to “backup.exe”");
  await expect(page.getByRole("img", { name: /Heap 1 kept the others waiting longest/ })).toBeVisible();
  await expect(table(page, "Phase post_gc, 12.5 ms (69.4%)").getByRole("cell", { name: "! 4.00 ms" })).toBeVisible();
  await page.getByLabel("Heaps", { exact: true }).fill("1");
  await expect(table(page, "Phase post_gc, 12.5 ms (69.4%)").getByRole("row")).toHaveCount(2);
});

test("a row of the rankings opens its own collection", async ({ page }) => {
  await open(page, fixture("four-heaps.nettrace"));
  await openSection(page, "Worst joins");
  const last = table(page, "Worst stages").getByRole("row").last().getByRole("button");
  const number = await last.textContent();
  await last.click();
  await expect(page.getByLabel("Collection", { exact: true })).toHaveValue(number);
});
