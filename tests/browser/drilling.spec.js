// The next question: grouping, details, the timeline, the history, and a second run.

import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import {
  drag,
  drop,
  expect,
  expectClipboard,
  exportTable,
  finding,
  firstCells,
  fixture,
  open,
  openSection,
  pick,
  report,
  table,
  test,
  written,
} from "./support.js";

test.use({ permissions: ["clipboard-read", "clipboard-write"] });

test("grouping by an argument reads the file again, and Back undoes it", async ({ page }) => {
  await open(page, fixture("build-slower.json"), "Spans");
  await page.getByLabel("Group by").selectOption("Argument: out.file");
  await expect(firstCells(page, "Work")).toHaveText(["app", "(without it)"]);
  await page.getByLabel("Leave out").pressSequentially("link");
  await expect(firstCells(page, "Work")).toHaveText(["(without it)"]);
  await page.goBack();
  await expect(firstCells(page, "Work")).toHaveText(["app", "(without it)"]);
  await page.goBack();
  await expect(table(page, "Work")).toHaveCount(0);
  await page.goForward();
  await expect(firstCells(page, "Work")).toHaveText(["app", "(without it)"]);
});

test("a max opens its span, with arguments from a file that was streamed, and becomes the range", async ({ page }) => {
  await open(
    page,
    written("padded.json", readFileSync(fixture("build-slower.json"), "utf8").replace("\n", " ".repeat(5e6))),
    "Spans",
  );
  await table(page, "Spans by name").getByRole("button", { name: "8.00 s" }).click();
  await expect(table(page, "Arguments").getByRole("cell")).toHaveText(["out.file", "app"]);
  await expect(firstCells(page, "Callers")).toHaveText(["Build"]);
  await page.getByRole("button", { name: "Make it the range" }).click();
  expect((await report(page)).range).toEqual({ from_ns: "4000000000", to_ns: "12000000000" });
});

test("a detail is at the top of the page from its first frame, so its buttons do not move", async ({ page }) => {
  await page.setViewportSize({ width: 1360, height: 250 });
  await open(page, fixture("build.json"), "Spans");
  const link = table(page, "Spans by name").getByRole("button", { name: "Compile" });
  await link.scrollIntoViewIfNeeded();
  expect(await page.evaluate(() => scrollY)).toBeGreaterThan(0);
  await page.evaluate(() => {
    window.firstScroll = new Promise((resolve) => {
      const check = () =>
        document.querySelector("section[aria-label=Detail]") ? resolve(scrollY) : requestAnimationFrame(check);
      check();
    });
  });
  await link.click();
  expect(await page.evaluate(() => window.firstScroll)).toBe(0);
});

test("the hash restores range, section and sort for the same file alone, and holds no name", async ({ page }) => {
  await open(page, fixture("build.json"), "Spans");
  await drag(page, page.getByRole("img", { name: "Busy threads" }), 0.1, 0.5);
  await page.getByLabel("Keep").fill("Compile");
  await openSection(page, "Threads");
  await page.getByRole("button", { name: "Thread", exact: true }).click();
  const { range } = await report(page);
  expect(new URL(page.url()).hash).toMatch(/^#size=\d+&section=threads&from=\d+&to=\d+&sort=threads.busy-name-up$/);
  await page.reload();
  await pick(page, written("wrong.txt", "not a trace"));
  await expect(page.getByRole("alert")).toBeVisible();
  await open(page, fixture("build.json"));
  await expect(firstCells(page, "Threads by busy time")).toHaveText(["helper", "main"]);
  expect((await report(page)).range).toEqual(range);
  await open(page, fixture("build-slower.json"));
  expect((await report(page)).range).toBeUndefined();
});

test("a drop on the right compares, and the baseline swaps", async ({ page }) => {
  await open(page, fixture("build.json"));
  await drop(page, [resolve(fixture("build-slower.json"))], 1000);
  await expect(finding(page, "“Link ü” went from 6.00 s to 8.00 s")).toBeVisible();
  await page.getByRole("button", { name: "Swap the baseline" }).click();
  await expect(finding(page, "“Link ü” went from 8.00 s to 6.00 s")).toBeVisible();
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("build-slower.json → build.json");
});

test("a table leaves as it is sorted, and a name stays text in each form", async ({ page }) => {
  await open(
    page,
    written(
      "names.json",
      JSON.stringify([
        { ph: "X", name: "=a|b", ts: 0, dur: 1 },
        { ph: "X", name: "z", ts: 1, dur: 2 },
      ]),
    ),
    "Spans",
  );
  await page.getByRole("button", { name: "Name", exact: true }).click();
  await exportTable(page, "Spans by name", "Copy as Markdown");
  await expectClipboard(page).toMatch(/\| =a\\\|b \| 1 \| 1\.00 µs .*\n\| z /);
  await exportTable(page, "Spans by name", "Copy for a spreadsheet");
  await expectClipboard(page).toContain(`\n"'=a|b"\t1\t1000\t`);
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    exportTable(page, "Spans by name", "Save as CSV"),
  ]);
  expect(readFileSync(await download.path(), "utf8")).toContain(`\n"'=a|b",1,1000,`);
});
