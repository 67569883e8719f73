// Times the built site, against its peers where the shared benchmark folder is present.

import { execFileSync } from "node:child_process";
import { existsSync, statSync } from "node:fs";
import { fileURLToPath } from "node:url";

/** @typedef {{ seconds: number, mb_per_s: number, memory_mb?: number, spans?: number, total_ns?: number }} Result */

export const SHARED = fileURLToPath(new URL("../../../shared/bench", import.meta.url));

const ROUNDS = 5;

export const hasPeers = existsSync(SHARED);

/**
 * Runs a script of the shared folder, and gives the JSON that it prints.
 * @param {string} script
 * @param {string[]} words
 */
export function shared(script, ...words) {
  return JSON.parse(execFileSync(process.execPath, [`${SHARED}/${script}`, ...words], { encoding: "utf8" }));
}

/**
 * The median of some loads, each in a new browser.
 * @param {string} trace
 * @param {string} runner
 * @param {number} runs
 * @param {number} waitMs how long the page is idle before the drop
 * @returns {Promise<Result>}
 */
export async function race(trace, runner = "tracedrop", runs = 3, waitMs = 2000) {
  const result = hasPeers
    ? shared("race.mjs", trace, "--runs", `${runs}`, "--wait", `${waitMs}`, runner)
    : medianOf(await loadInARow(trace, runs));
  if (result.failed) throw new Error(`${runner} failed: ${result.failed}`);
  console.log(`  ${JSON.stringify(result)}`);
  return result;
}

/**
 * The median of five runs of each load. They take turns, since a slow moment of the machine outlasts several loads.
 * @template {{ seconds: number }} T
 * @param {(() => Promise<T>)[]} loads
 */
export async function inTurns(loads) {
  const results = loads.map(() => /** @type {T[]} */ ([]));
  for (let round = 0; round < ROUNDS; round++)
    for (const [index, load] of loads.entries()) results[index]?.push(await load());
  return results.map(medianOf);
}

/** Keeps the length of the longest task over 50 ms in the page's `longestTask`. */
export const WATCH_TASKS = `window.longestTask = 0;
new PerformanceObserver((tasks) => tasks.getEntries().forEach(({ duration }) => (longestTask = Math.max(longestTask, duration))))
  .observe({ type: "longtask" })`;

const isOver = () => Reflect.get(globalThis, "document").body.dataset.state !== "loading";

/**
 * @template {{ seconds: number }} T
 * @param {T[]} results
 */
export function medianOf(results) {
  return /** @type {T} */ (results.toSorted((a, b) => a.seconds - b.seconds)[results.length >> 1]);
}

/**
 * @template T
 * @param {(page: import("@playwright/test").Page) => Promise<T>} use
 */
export async function withPage(use, folder = "dist") {
  const [{ chromium }, { serve }] = await Promise.all([import("@playwright/test"), import("../lib/serve.mjs")]);
  const [site, browser] = await Promise.all([serve(folder), chromium.launch({ executablePath: process.env.CHROMIUM })]);
  try {
    const page = await browser.newPage();
    await page.goto(site.url);
    await page.waitForTimeout(1000);
    return await use(page);
  } finally {
    await Promise.all([browser.close(), site.close()]);
  }
}

/**
 * Seconds from choosing a file or a folder to its report.
 * @param {import("@playwright/test").Page} page
 * @param {string} trace
 */
export async function load(page, trace) {
  const start = performance.now();
  await page
    .locator("input[type=file]")
    .nth(Number(statSync(trace).isDirectory()))
    .setInputFiles(trace, { timeout: 0 });
  await page.waitForFunction(isOver, undefined, { polling: 10, timeout: 600_000 });
  return (performance.now() - start) / 1000;
}

/**
 * Opens a trace again and again in one tab.
 * @param {string} trace
 * @param {number} times
 * @returns {Promise<Result[]>}
 */
export function loadInARow(trace, times) {
  return withPage(async (page) => {
    const results = [];
    while (results.length < times) {
      const seconds = await load(page, trace);
      const totals = await totalsIn(page);
      results.push({ seconds, mb_per_s: statSync(trace).size / 1e6 / seconds, ...totals });
    }
    return results;
  });
}

/**
 * Summed in the page, since a whole report can be too large to hand over.
 * @param {import("@playwright/test").Page} page
 * @returns {Promise<ReturnType<typeof totalsOf>>}
 */
export const totalsIn = (page) => page.evaluate(`tracedrop.report().then(${totalsOf})`);

/** @param {{ sections: { blocks: { id: string, columns: { id: string }[], rows: number[][] }[] }[] }} report */
function totalsOf(report) {
  const table = report.sections.flatMap(({ blocks }) => blocks).find(({ id }) => id === "spans.by_name");
  const sum = (/** @type {string} */ column) =>
    table?.rows.reduce((sum, row) => sum + (row[table.columns.findIndex(({ id }) => id === column)] ?? 0), 0);
  return { spans: sum("count"), total_ns: sum("total") };
}
