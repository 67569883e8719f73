// Times the built site, against its peers where the shared benchmark folder is present.

import { execFileSync } from "node:child_process";
import { existsSync, statSync } from "node:fs";
import { fileURLToPath } from "node:url";

/** @typedef {{ seconds: number, mb_per_s: number, memory_mb?: number, spans?: number, total_ns?: number }} Result */

const SHARED = fileURLToPath(new URL("../../../shared/bench", import.meta.url));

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
 * The median of three loads.
 * @param {string} trace
 * @param {string} runner
 * @returns {Promise<Result>}
 */
export async function race(trace, runner = "tracedrop") {
  const result = hasPeers ? shared("race.mjs", trace, runner) : medianOf(await loadInARow(trace, 3));
  if (result.failed) throw new Error(`${runner} failed: ${result.failed}`);
  console.log(`  ${JSON.stringify(result)}`);
  return result;
}

const isOver = () => Reflect.get(globalThis, "document").body.dataset.state !== "loading";

/** @param {Result[]} results */
function medianOf(results) {
  return results.toSorted((a, b) => a.seconds - b.seconds)[results.length >> 1];
}

/**
 * Opens a trace again and again in one tab.
 * @param {string} trace
 * @param {number} times
 * @returns {Promise<Result[]>}
 */
export async function loadInARow(trace, times) {
  const [{ chromium }, { serve }] = await Promise.all([import("@playwright/test"), import("../lib/serve.mjs")]);
  const [site, browser] = await Promise.all([serve("dist"), chromium.launch({ executablePath: process.env.CHROMIUM })]);
  try {
    const page = await browser.newPage();
    await page.goto(site.url);
    const results = [];
    while (results.length < times) {
      const start = performance.now();
      await page.locator("input[type=file]").first().setInputFiles(trace);
      await page.waitForFunction(isOver, undefined, { polling: 10, timeout: 120_000 });
      const seconds = (performance.now() - start) / 1000;
      const totals = totalsOf(await page.evaluate("tracedrop.report()"));
      results.push({ seconds, mb_per_s: statSync(trace).size / 1e6 / seconds, ...totals });
    }
    return results;
  } finally {
    await Promise.all([browser.close(), site.close()]);
  }
}

/** @param {{ sections: { blocks: { id: string, columns: { id: string }[], rows: number[][] }[] }[] }} report */
function totalsOf(report) {
  const table = report.sections.flatMap(({ blocks }) => blocks).find(({ id }) => id === "spans.by_name");
  const sum = (/** @type {string} */ column) =>
    table?.rows.reduce((sum, row) => sum + (row[table.columns.findIndex(({ id }) => id === column)] ?? 0), 0);
  return { spans: sum("count"), total_ns: sum("total") };
}

/**
 * Prints a target with its verdict. A miss fails the whole run.
 * @param {boolean} holds
 * @param {string} text
 */
export function judge(holds, text) {
  console.log(`${holds ? "ok    " : "MISSED"} ${text}`);
  if (!holds) process.exitCode = 1;
}
