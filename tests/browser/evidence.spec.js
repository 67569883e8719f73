// Every point, bar and row leads to its evidence, and every control says when it has no effect.

import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { command } from "../support.js";
import {
  corpus,
  drag,
  drop,
  expect,
  finding,
  firstCells,
  fixture,
  open,
  openSection,
  report,
  settled,
  table,
  test,
  written,
} from "./support.js";

test("a point of the chart of pauses, and a row of a cycle, each open their own pause", async ({ page }) => {
  await open(page, fixture("hotspot.log"));
  const chart = page.getByRole("img", { name: /^Pauses\./ });
  const [start, length] = (await report(page)).sections[0].blocks[0].series.at(-1).points[0];
  const { width, height } = await chart.boundingBox();
  await chart.click({ position: { x: 77 + ((width - 89) * start) / 1e10, y: height - 24 - (220 * length) / 4e8 } });
  await expect(table(page, "The chosen pause").getByRole("row").nth(1)).toContainText("Pause Cleanup");
  for (const kind of ["Pause Remark", "Pause Cleanup"]) {
    await openSection(page, "Collections");
    await table(page, "Each pause").getByRole("row", { name: kind }).getByRole("button").click();
    await expect(table(page, "The chosen pause").getByRole("row").nth(1)).toContainText(kind);
  }
});

test("choosing another run closes the pause of the earlier run", async ({ page }) => {
  const log = (pause) =>
    [1, 2, 3].map((it) => `[${it}.500s][info][gc] GC(${it}) Pause Young 9M->1M(9M) ${pause * it}.000ms\n`).join("");
  await open(page, [written("a.log", log(10)), written("b.log", log(7))], "Collections");
  await table(page, "Collections").getByRole("row", { name: "14.0 ms" }).getByRole("button").click();
  await expect(table(page, "The chosen pause")).toContainText("14.0 ms");
  await page.getByLabel("Run", { exact: true }).selectOption("1");
  await expect(table(page, "The worst pause")).toContainText("30.0 ms");
  await expect.poll(() => page.url()).not.toContain("gc.pause");
});

test("a header opens to its includers and its includes, and each is found on the timeline", async ({ page }) => {
  const source = (detail, ts, dur) => ({ ph: "X", name: "Source", pid: 1, tid: 1, ts, dur, args: { detail } });
  const traceEvents = [
    source("app.h", 0, 900),
    source("/usr/include/c++/12/regex", 10, 800),
    source("/usr/include/c++/12/bits/regex.h", 20, 500),
  ];
  await open(page, written("app.json", JSON.stringify({ traceEvents, beginningOfTime: 1 })), "Compilation");
  await table(page, "Headers")
    .getByRole("button", { name: /12\/regex$/ })
    .click();
  await expect(firstCells(page, "Included by")).toHaveText(["app.h"]);
  await expect(firstCells(page, "Includes")).toHaveText([/bits\/regex\.h$/]);
});

test("a span is shown on the timeline whichever thread was chosen before", async ({ page }) => {
  await open(page, fixture("build.json"), "Threads");
  await table(page, "Threads by busy time").getByRole("button", { name: "helper" }).click();
  await expect(page.getByRole("list", { name: "Tracks" })).not.toContainText("main");
  await openSection(page, "Spans");
  await table(page, "Spans by name").getByRole("row", { name: "Link ü" }).getByRole("button").last().click();
  await page.getByRole("button", { name: "Show it on the timeline" }).click();
  await expect(page.getByRole("img", { name: /^Spans over time.*Link ü/ })).toBeVisible();
});

test("a process lists its threads", async ({ page }) => {
  await open(page, "www/samples/starved.txt.xz", "CPUs");
  const row = table(page, "Processes by running time").getByRole("row").nth(1);
  const count = Number(await row.getByRole("cell").nth(-2).innerText());
  expect(await firstCells(page, "Threads by running time").count()).toBeGreaterThan(count);
  await row.getByRole("button").click();
  await expect(firstCells(page, "Threads by running time")).toHaveCount(count);
});

test("a bigslice operation leads to its last task and that task's machine", async ({ page }) => {
  test.skip(!existsSync(corpus("bigslice")), "There is no corpus.");
  await open(page, corpus("bigslice/syn-multi-hour.json.gz"));
  await expect(finding(page, "waits for shard 55")).not.toContainText(/\d min\b.*\d h\b/);
  await openSection(page, "bigslice");
  await table(page, "Tails").getByRole("button", { name: "55", exact: true }).click();
  await expect(page.locator("[data-block='detail.span']")).toContainText(/map_filter@64:55.*worker-15/s);
});

test("the text of both commands on joins is in the page", async ({ page }) => {
  const trace = fixture("two-heaps.etl");
  await open(page, trace, "Joins");
  await expect(page.locator("pre")).toHaveText(`${command("analyze-joins-all-gcs", trace)}`);
  await openSection(page, "One GC by heap");
  const number = await page.getByLabel("Collection", { exact: true }).inputValue();
  await page.getByLabel("Show", { exact: true }).selectOption("both");
  await page.getByLabel("Stages of at least").fill("20%");
  const options = ["--gc-number", number, "--kind", "both", "--only-stages-with-percent-time", "20"];
  await expect(page.locator("pre")).toHaveText(`${command("analyze-joins-single-gc", trace, ...options)}`);
  await page.getByLabel("Stages of at least").fill("abc");
  await expect(page.getByText("This is not a number.")).toBeVisible();
});

test("unticking a thread leaves the other threads their colours", async ({ page }) => {
  await open(page, fixture("threads.strace"), "I/O");
  const last = page.getByRole("list", { name: "Series of Bytes per second" }).locator("i").last();
  const [color, count] = [
    await last.getAttribute("style"),
    await page.getByRole("list", { name: "Series of Bytes per second" }).locator("i").count(),
  ];
  await page.locator(".several summary").first().click();
  const first = page.locator(".several .branch").first().getByRole("checkbox").first();
  await first.check();
  await first.uncheck();
  await expect
    .poll(() => page.getByRole("list", { name: "Series of Bytes per second" }).locator("i").count())
    .toBeLessThan(count);
  await expect(last).toHaveAttribute("style", color);
});

test("filters say why they match nothing, and apply to async spans", async ({ page }) => {
  await open(page, fixture("build.json"), "Spans");
  await page.getByLabel("Keep").fill("/^link/i");
  await expect(firstCells(page, "Work")).toHaveText(["Link ü"]);
  await expect(table(page, "Async spans")).toHaveCount(0);
  for (const [text, hint] of Object.entries({ "link|build": "between slashes", "build ": "ends with a space" })) {
    await page.getByLabel("Keep").fill(text);
    await expect(page.getByText(hint)).toBeVisible();
  }
  await openSection(page, "Flame graph");
  await expect(page.getByText("Nothing in this range passes the choices above.")).toBeVisible();
});

test("a range without collections says so, and phases have a choice of modes", async ({ page }) => {
  await open(page, fixture("hotspot.log"), "Collections");
  await drag(page, page.getByRole("region", { name: "Overview" }).getByRole("img"), 0.005, 0.02);
  await expect(page.getByText("No collection lies in this range.")).toBeVisible();
  await open(page, "www/samples/ark.log.gz", "GC phases");
  await page.getByLabel("Mode", { exact: true }).selectOption({ index: 1 });
  await expect.poll(async () => new Set(await firstCells(page, "Phases by mode").allInnerTexts()).size).toBe(1);
});

test("grouping by an argument keeps the focus, and the spans without it are no finding", async ({ page }) => {
  const events = [
    { ph: "X", name: "a", ts: 0, dur: 90 },
    { ph: "X", name: "b", ts: 90, dur: 10, args: { url: "/x" } },
  ];
  await open(page, written("urls.json", JSON.stringify(events)), "Spans");
  await page.getByLabel("Group by").press("End");
  await expect(firstCells(page, "Work")).toHaveText(["(without it)", "/x"]);
  await expect(page.getByLabel("Group by")).toBeFocused();
  expect((await report(page)).findings.map(({ figures }) => figures?.name)).toEqual(["/x"]);
});

test("a table is one stop for Tab, and the overview never covers the focus", async ({ page }) => {
  await page.setViewportSize({ width: 1360, height: 620 });
  await open(page, "www/samples/clang.json.xz", "Compilation");
  await settled(page);
  await expect(table(page, "Headers").locator("button[tabindex='0']")).toHaveCount(1);
  await page.locator(".section table").last().getByRole("button").first().focus();
  const { y, height } = await page.getByRole("region", { name: "Overview" }).boundingBox();
  for (let presses = 0; presses < 16; presses++) {
    await page.keyboard.press("Shift+Tab");
    expect((await page.locator(":focus").boundingBox()).y).toBeGreaterThanOrEqual(y + height);
  }
});

test("long names get room, and a small screen shows what was opened", async ({ page }) => {
  await page.setViewportSize({ width: 1280, height: 800 });
  const name = "LocalFrameView::performLayoutAndPaint";
  const trace = (file, dur) => written(file, JSON.stringify([{ ph: "X", name, ts: 0, dur }, { ph: "Q" }]));
  await open(page, trace("before.json", 10));
  await page.locator("input[type=file]").nth(2).setInputFiles(trace("after.json", 20));
  const link = table(page, "Spans by name").getByRole("button", { name });
  await expect.poll(() => link.evaluate((it) => it.scrollWidth - it.clientWidth)).toBe(0);

  await page.setViewportSize({ width: 360, height: 740 });
  await openSection(page, "Spans");
  const sorted = table(page, "Spans by name").locator("[aria-sort]");
  await link.scrollIntoViewIfNeeded();
  await expect(sorted).toBeInViewport({ ratio: 0.9 });
  await table(page, "Spans by name").getByRole("row").nth(1).getByRole("button").last().click();
  await expect(page.getByRole("heading", { name: /^One span/ })).toBeInViewport();
  await openSection(page, "Problems");
  await expect.poll(() => page.locator(".grid").evaluate((it) => it.scrollWidth - it.clientWidth)).toBe(0);
});

test("the start page names the formats, also those without a sample", async ({ page }) => {
  for (const format of ["Chrome JSON", "nettrace", "OpenJ9", "Zipkin", "CTF"])
    await expect(page.getByRole("button", { name: "Drop files or a folder" })).toContainText(format);
});

test("a span that was opened through Max stays open when the range changes", async ({ page }) => {
  await open(page, fixture("build.json"), "Spans");
  await table(page, "Spans by name").getByRole("row", { name: "Compile" }).getByRole("button").last().click();
  const span = page.locator("[data-block='detail.span']");
  await expect(span).toContainText("Compile");
  const before = await span.locator("dl").innerText();
  await drag(page, page.getByRole("region", { name: "Overview" }).getByRole("img"), 0.9, 0.95);
  await expect(page.getByRole("button", { name: "Clear range" })).toBeVisible();
  await settled(page);
  expect(await span.locator("dl").innerText()).toBe(before);
});

test("a comparison with a filter does not call its totals those of whole runs", async ({ page }) => {
  await open(page, fixture("build.json"));
  await drop(page, [resolve(fixture("build-slower.json"))], 1300);
  await page.getByLabel("Keep").fill("Compile");
  await expect(table(page, "Totals, with the filter")).toBeVisible();
  await expect(table(page, "Whole runs")).toHaveCount(0);
});

test("a sentence keeps to one unit of time", async ({ page }) => {
  await open(page, "www/samples/bigslice.json.xz");
  await expect(finding(page, "waits for shard")).toContainText(/takes \d+ min, and the median task takes [\d.]+ min/);
});

test("no label of a histogram overprints another", async ({ page }) => {
  const row = ["--set", "detail.table=spans.by_name", "--set", "detail.row=ParseClass"];
  const html = command("report", "www/samples/clang.json.xz", "--section", "detail", ...row, "--format", "html");
  await page.goto(pathToFileURL(written("detail.html", html)).href);
  const labels = page.locator("svg").filter({ hasText: "median" }).first().locator("text");
  const boxes = await labels.evaluateAll((all) => all.map((it) => it.getBoundingClientRect().toJSON()));
  const overlap = (a, b) => a !== b && a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
  expect(boxes.length).toBeGreaterThan(3);
  expect(boxes.filter((a) => boxes.some((b) => overlap(a, b)))).toEqual([]);
});
