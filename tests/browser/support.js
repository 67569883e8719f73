import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { test as base, expect } from "@playwright/test";
import { serve } from "../../scripts/lib/serve.mjs";

export { expect };

export const fixture = (name) => `tests/fixtures/${name}`;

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
    expect(errors).toEqual([]);
  },
});

export const expectState = (page, state) => expect(page.locator("body")).toHaveAttribute("data-state", state);

export const pick = (page, files) => page.locator("input[type=file]").first().setInputFiles(files);

export async function open(page, files) {
  await pick(page, files);
  await expectState(page, "ready");
}

/** A real drop, with paths from the disk, as the desktop would make it. */
export async function drop(page, files, x = 30) {
  const devtools = await page.context().newCDPSession(page);
  for (const type of ["dragEnter", "dragOver", "drop"]) {
    await devtools.send("Input.dispatchDragEvent", {
      type,
      x,
      y: 600,
      data: { items: [], files, dragOperationsMask: 1 },
    });
  }
}

export function written(name, content) {
  const path = test.info().outputPath(name);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
  return path;
}

/** A trace whose span `n` is named after `n` and lasts `n` microseconds. */
export function manyNames(count) {
  const event = (_, index) => `{"ph":"X","name":"name ${index + 1}","ts":${index * count},"dur":${index + 1}}`;
  return written("many.json", `[${Array.from({ length: count }, event)}]`);
}

export const report = (page) => page.evaluate(() => window.tracedrop.report());

export function commandReport(...words) {
  const command = `${process.env.CARGO_TARGET_DIR ?? "target"}/debug/tracedrop`;
  return JSON.parse(execFileSync(command, ["report", "--format", "json", ...words], { maxBuffer: 1 << 30 }));
}

export const openSection = (page, name) => page.getByRole("navigation").getByRole("button", { name }).click();

export const table = (page, name) => page.getByRole("table", { name, exact: true });

export const firstCells = (page, name) => table(page, name).locator("tbody td:first-child");

export async function drag(page, chart, from, to) {
  const { x, y, width, height } = await chart.boundingBox();
  await page.mouse.move(x + width * from, y + height / 3);
  await page.mouse.down();
  await page.mouse.move(x + width * to, y + height / 3, { steps: 3 });
  await page.mouse.up();
}

export const finding = (page, name) => page.getByRole("list", { name: "Findings" }).getByRole("button", { name });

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
