// One state for the address, the history, the header and all that leaves the page. Nothing loses the user's place.

import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { command } from "../support.js";
import {
  currentSection,
  drag,
  drop,
  eachSection,
  expect,
  expectClipboard,
  expectState,
  exportTable,
  firstCells,
  fixture,
  manyNames,
  open,
  openSection,
  pick,
  report,
  saved,
  saveReport,
  settled,
  slowTrace,
  table,
  test,
  written,
} from "./support.js";

test.use({ permissions: ["clipboard-read", "clipboard-write"] });

const BUILD = fixture("build.json");
const chooseRange = (page) => drag(page, page.getByRole("region", { name: "Overview" }).getByRole("img"), 0.2, 0.8);

/** Opens the page's address afresh, as someone who was sent the link would. */
async function followOwnLink(page, trace) {
  const link = page.url();
  await page.goto("about:blank");
  await page.goto(link);
  await expect(page.getByText("This link is waiting for its trace")).toBeVisible();
  await open(page, trace);
}

test("a filter is a chip, and is named in all that is copied or saved", async ({ page }) => {
  await open(page, BUILD, "Spans");
  await page.getByLabel("Keep").fill("compile");
  await openSection(page, "Summary");
  await settled(page);
  await page.getByRole("button", { name: "Copy findings" }).click();
  await expectClipboard(page).toMatch(/Keep: compile[\s\S]*of the work that passes the filter/);
  const markdown = readFileSync(await saveReport(page, "As Markdown"), "utf8");
  expect(markdown).toBe(`${command("report", BUILD, "--keep", "compile", "--format", "markdown")}`);
  expect(markdown).toContain("\nKeep: compile\n");
  await page.getByRole("banner").getByRole("button", { name: "Clear Keep: compile" }).click();
  await expect.poll(async () => (await report(page)).choices).toBeUndefined();
});

test("a saved report has its tables as they are on the screen, and the overview", async ({ page }) => {
  await open(page, manyNames(300), "Spans");
  await table(page, "Spans by name").getByRole("button", { name: "Name", exact: true }).click();
  await page.getByRole("searchbox", { name: "Filter Spans by name" }).fill("name 1");
  await expect(firstCells(page, "Spans by name").nth(2)).toHaveText("name 100");
  const markdown = readFileSync(await saveReport(page, "As Markdown"), "utf8");
  expect(markdown).toMatch(/match “name 1” are shown: 111 of 300\.\n\n.*\n.*\n\| name 1 \|.*\n\| name 10 \|/);
  expect(markdown).not.toContain("--table");
  await openSection(page, "Throughput");
  const intervals = await page.getByText("Spans that end in each interval").textContent();
  const html = readFileSync(await saveReport(page, "As HTML"), "utf8");
  for (const words of [intervals, 'aria-label="Busy threads"']) expect(html).toContain(words);
});

test("saved data leaves hidden series out, and opens in Excel", async ({ page }) => {
  await open(page, BUILD, "Throughput");
  await page
    .getByRole("list", { name: "Series of Completions per second" })
    .getByRole("button", { name: "Compile" })
    .click();
  const csv = readFileSync(await saved(page, () => exportTable(page, "Completions per second", "as CSV")), "utf8");
  expect([csv[0], csv.includes("Link ü"), csv.includes("Compile")]).toEqual(["\ufeff", true, false]);
});

test("a load that fails or is cancelled leaves the report as it was", async ({ page }) => {
  await open(page, BUILD, "Threads");
  await chooseRange(page);
  await settled(page);
  const address = page.url();
  for (const x of [30, 1000]) {
    await drop(page, [written("picture.png", Buffer.from("89504e470d0a1a0a0000", "hex"))], x);
    await expect(page.getByRole("alert")).toContainText("picture.png");
    await drop(page, [slowTrace()], x);
    await page.getByRole("button", { name: "Cancel" }).click();
    await expectState(page, "ready");
    await expect(currentSection(page)).toHaveText("Threads");
    expect([page.url(), (await report(page)).range]).toEqual([address, expect.anything()]);
  }
});

test("Back returns to the same scroll position and focus, and then to the start page", async ({ page }) => {
  await page.setViewportSize({ width: 1360, height: 400 });
  await open(page, BUILD, "Spans");
  const link = table(page, "Spans by name").getByRole("button", { name: "Build" });
  await link.scrollIntoViewIfNeeded();
  const scrolled = await page.evaluate(() => scrollY);
  expect(scrolled).toBeGreaterThan(0);
  await link.click();
  await expect(currentSection(page)).toHaveText("Detail");
  await settled(page);
  await page.goBack();
  await expect(link).toBeFocused();
  expect(await page.evaluate(() => scrollY)).toBe(scrolled);
  await page.goBack();
  await page.goBack();
  await expect(page.getByRole("heading", { name: "Drop a trace" })).toBeVisible();
  await page.goForward();
  await expect(currentSection(page)).toHaveText("Summary");
});

for (const trace of [BUILD, fixture("hotspot.log"), fixture("straggler.clog2.log")]) {
  test(`a link restores every section of ${trace} with its choices`, async ({ page, context }) => {
    await open(page, trace);
    const other = await context.newPage();
    for await (const section of eachSection(page)) {
      const choice = page.locator(".section select").first();
      if (await choice.count())
        await choice.selectOption({ index: Math.min(1, (await choice.locator("option").count()) - 1) });
      await settled(page);
      const text = await page.locator(".section").innerText();
      await other.goto("about:blank");
      await other.goto(page.url());
      await open(other, trace);
      await expect(currentSection(other)).toHaveText(section.replace(/\s+/g, " "));
      expect(await other.locator(".section").innerText(), section).toBe(text);
    }
  });
}

test("a link restores the open span and its row, and holds no name", async ({ page }) => {
  await open(page, BUILD, "Spans");
  await table(page, "Spans by name").getByRole("row", { name: "Compile" }).getByRole("button").last().click();
  await expect(page.getByRole("heading", { name: "All spans of “Compile”" })).toBeVisible();
  await expect.poll(() => page.url()).toMatch(/set=detail\.span~\d/);
  const figures = await page.locator("[data-block='detail.span']").innerText();
  expect(page.url()).not.toContain("Compile");
  await followOwnLink(page, BUILD);
  await expect(page.getByRole("heading", { name: "All spans of “Compile”" })).toBeVisible();
  // The longest span of a row stays open when the range no longer holds it.
  await drag(page, page.getByRole("region", { name: "Overview" }).getByRole("img"), 0.01, 0.04);
  await settled(page);
  expect(await page.locator("[data-block='detail.span']").innerText()).toBe(figures);
});

test("the page follows a link that is pasted into its address, and Back after a reload", async ({ page }) => {
  await open(page, BUILD, "Threads");
  const link = page.url();
  await openSection(page, "Counters");
  await page.evaluate((link) => location.assign(link), link);
  await expect(currentSection(page)).toHaveText("Threads");
  await page.reload();
  await open(page, BUILD);
  await page.goBack();
  await expect(currentSection(page)).toHaveText("Counters");
});

test("a range applies only to the run that it was chosen on", async ({ page }) => {
  const compare = async () => {
    await drop(page, [resolve(fixture("build-slower.json"))], 1000);
    await expect(page.getByRole("navigation")).toContainText("Comparison");
  };
  const chip = page.getByRole("button", { name: "Clear range" });
  await open(page, BUILD);
  await compare();
  await openSection(page, "Threads");
  await chooseRange(page);
  await expect(chip).toBeVisible();
  await followOwnLink(page, BUILD);
  await expect(chip).toHaveCount(0);
  await compare();
  await expect(chip).toBeVisible();
  await openSection(page, "Comparison");
  await page.getByRole("button", { name: "Swap the baseline" }).click();
  await openSection(page, "Threads");
  await settled(page);
  await expect(chip).toHaveCount(0);
});

test("pasted and dragged text opens", async ({ page }) => {
  await page.evaluate((text) => navigator.clipboard.writeText(text), readFileSync(fixture("hotspot.log"), "utf8"));
  await page.keyboard.press("Control+v");
  await expect(page.getByRole("banner")).toContainText("pasted textHotSpot GC log");
  const devtools = await page.context().newCDPSession(page);
  const data = {
    items: [{ mimeType: "text/plain", data: readFileSync(fixture("go-gc.log"), "utf8") }],
    dragOperationsMask: 1,
  };
  for (const type of ["dragEnter", "dragOver", "drop"])
    await devtools.send("Input.dispatchDragEvent", { type, x: 30, y: 600, data });
  await expect(page.getByRole("banner")).toContainText("Go GC trace");
});

test("a load gives no estimate in its first moments", async ({ page }) => {
  await page.evaluate(() => {
    performance.now = () => 0;
  });
  await pick(page, slowTrace());
  await expect(page.getByText(/^[1-9]\d* MB of \d+ MB/)).toHaveText(/MB$/);
});
