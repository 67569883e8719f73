import { gzipSync } from "node:zlib";
import { test as base, expect } from "@playwright/test";
import { serve } from "../../scripts/lib/serve.mjs";
import { written } from "../support.js";

export { commandReport, fixture, written } from "../support.js";
export { expect };

/** Each test starts on the empty page, and fails if the page throws. */
export const test = base.extend({
  site: [
    async ({ browserName: _ }, use) => {
      const site = await serve("dist");
      await use(site.url);
      await site.close();
    },
    { scope: "worker" },
  ],
  page: async ({ page, site }, use) => {
    const errors = [];
    page.on("pageerror", (error) => errors.push(error.message));
    await page.goto(site);
    await use(page);
    expect(errors.filter((message) => message !== "synthetic fault")).toEqual([]);
  },
});

export const expectState = (page, state) => expect(page.locator("body")).toHaveAttribute("data-state", state);

export const pick = (page, files) => page.locator("input[type=file]").first().setInputFiles(files);

/** Opens a trace on its Summary, and then goes to `section` if one is given. */
export async function open(page, files, section) {
  await pick(page, files);
  await expectState(page, "ready");
  if (section) await openSection(page, section);
}

/** A real drop, with paths from the disk, as the desktop would make it. */
export async function drop(page, files, x = 30) {
  const devtools = await page.context().newCDPSession(page);
  for (const type of ["dragEnter", "dragOver", "dragOver", "dragOver", "drop"]) {
    await devtools.send("Input.dispatchDragEvent", {
      type,
      x,
      y: 600,
      data: { items: [], files, dragOperationsMask: 1 },
    });
  }
}

/** A trace whose span `n` is named after `n` and lasts `n` microseconds. */
export function manyNames(count) {
  const event = (_, index) => `{"ph":"X","name":"name ${index + 1}","ts":${index * count},"dur":${index + 1}}`;
  return written("many.json", `[${Array.from({ length: count }, event)}]`);
}

/** Gzip members can be joined, so a few megabytes unpack to 20 MB for each, which takes a while. */
export function slowTrace(members = 1000, storedBytes = 0) {
  const stored = gzipSync(Buffer.alloc(storedBytes, " "), { level: 0 });
  const member = gzipSync(Buffer.alloc(20_000_000, " "));
  const start = gzipSync('{"traceEvents":[{"ph":"X","name":"a","ts":0,"dur":1}');
  return written("a-slow.gz", Buffer.concat([start, stored, ...Array(members).fill(member), gzipSync("]}")]));
}

export const report = (page) => page.evaluate(() => window.tracedrop.report());

/** The path of the file that `action` makes the page save. */
export async function saved(page, action) {
  const [download] = await Promise.all([page.waitForEvent("download"), action()]);
  const path = test.info().outputPath(download.suggestedFilename());
  await download.saveAs(path);
  return path;
}

export const saveReport = (page, form) =>
  saved(page, async () => {
    await page.getByLabel("Save the report").click();
    await page.getByRole("button", { name: form }).click();
  });

/** Shows the sections that say little about this kind of trace. */
async function unfoldSections(page) {
  const more = page.getByRole("navigation").locator("details:not([open]) summary");
  if (await more.count()) await more.click();
}

/** Opens each section in turn. */
export async function* eachSection(page) {
  await unfoldSections(page);
  const tabs = page.getByRole("navigation").getByRole("button").filter({ hasNotText: "Copy findings" });
  for (const tab of await tabs.all()) {
    await tab.click();
    await expect(tab).toHaveAttribute("aria-current", "page");
    await expect(page.locator(".section")).toHaveAttribute("aria-busy", "false");
    yield (await tab.innerText()).trim();
  }
}

export async function openSection(page, name) {
  await unfoldSections(page);
  const tab = page.getByRole("navigation").getByRole("button", { name }).first();
  await tab.click();
  await expect(tab).toHaveAttribute("aria-current", "page");
}

export const corpus = (path) => `../shared/corpus/${path}`;

export const currentSection = (page) => page.getByRole("navigation").locator("[aria-current=page]");

/** Waits until the open section shows what was chosen last. */
export const settled = (page) => expect(page.locator(".section")).toHaveAttribute("aria-busy", "false");

export const table = (page, name) => page.getByRole("table", { name, exact: true });

export const firstCells = (page, name) => table(page, name).locator("tbody td:first-child");

export async function drag(page, chart, from, to) {
  const { x, y, width, height } = await chart.boundingBox();
  await page.mouse.move(x + width * from, y + height / 3);
  await page.mouse.down();
  await page.mouse.move(x + width * to, y + height / 3, { steps: 3 });
  await page.mouse.up();
}

export const finding = (page, hasText) =>
  page
    .getByRole("list", { name: /^(Findings|Also)$/ })
    .getByRole("listitem")
    .filter({ hasText });

export const showEvidence = (page, words) =>
  finding(page, words).getByRole("button", { name: "Show the evidence" }).click();

/** Gives paths to the chooser that a click opens. */
export async function choose(page, button, paths) {
  const [chooser] = await Promise.all([
    page.waitForEvent("filechooser"),
    page.getByRole("button", { name: button }).click(),
  ]);
  await chooser.setFiles(paths);
}

export async function exportTable(page, title, how) {
  await page.getByLabel(`Export ${title}`, { exact: true }).click();
  await page.getByRole("button", { name: how }).click();
}

export const expectClipboard = (page) => expect.poll(() => page.evaluate(() => navigator.clipboard.readText()));
