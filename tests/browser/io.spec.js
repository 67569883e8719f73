// Job 4: who did the I/O?

import { resolve } from "node:path";
import {
  commandReport,
  drop,
  expect,
  expectState,
  finding,
  firstCells,
  fixture,
  open,
  openSection,
  report,
  test,
} from "./support.js";

for (const name of ["two-threads-ctf", "two-threads-zip64.zip"]) {
  test(`a dropped ${name} shows each thread's reads and writes`, async ({ page }) => {
    await drop(page, [resolve(fixture(name))]);
    await expectState(page, "ready");
    await expect(finding(page, "proc2 (2) writes 5.00 KiB")).toBeVisible();
    expect(await report(page)).toEqual(commandReport(fixture(name)));

    await openSection(page, "I/O");
    await page.locator("summary", { hasText: "Threads" }).click();
    await page.getByRole("checkbox", { name: "proc4 (4)" }).uncheck();
    await page.getByRole("group", { name: "proc2 (2)" }).getByRole("checkbox", { name: "Read" }).uncheck();
    await expect(page.getByRole("list", { name: "Series of Bytes per second" }).getByRole("button")).toHaveText([
      "proc2 (2) Write",
    ]);
  });
}

test("another architecture reads the file again", async ({ page }) => {
  await open(page, fixture("numbered.ftrace"), "I/O");
  await expect(page.getByLabel("Architecture")).toHaveValue("x86_64");
  await page.getByLabel("Architecture").selectOption("arm64");
  await expect(page.getByText("They are read as those of arm64")).toBeVisible();
  await openSection(page, "Spans");
  await expect(firstCells(page, "Spans by name").filter({ hasText: "io_setup" })).toHaveCount(1);
});
