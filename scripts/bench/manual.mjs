// Collects the results of a scenario, and writes them into the manual as a table.

import { readFileSync, writeFileSync } from "node:fs";
import { cpus } from "node:os";
import { run } from "../lib/run.mjs";

const MANUAL = "docs/performance.md";
const START = new Date().toISOString().slice(0, 16).replace("T", " at ");
const RUN = `The run began on ${START} UTC, on ${cpus().length} cores (${cpus()[0]?.model.trim()}).`;

/** @typedef {(string | number)[][]} Table The first row holds the titles. */

/** @type {Table} */
const results = [];

/**
 * Prints a result with its verdict. A miss fails the whole run.
 * @param {boolean} holds
 * @param {string} text
 */
export function judge(holds, text) {
  console.log(`${holds ? "ok    " : "MISSED"} ${text}`);
  results.push([text, holds ? "met" : "**missed**"]);
  if (!holds) process.exitCode = 1;
}

/**
 * Prints a result that has no target.
 * @param {string} text
 */
export function record(text) {
  console.log(`       ${text}`);
  results.push([text, ""]);
}

/**
 * Replaces a scenario's table with `table`, or else with the results since the last scenario.
 * @param {string} scenario
 * @param {Table | void} table
 */
export function writeResults(scenario, table) {
  const judged = [["result", "target"], ...results.splice(0)];
  const [titles = [], ...rows] = table ?? judged;
  if (rows.length === 0) return;
  const text = [titles, titles.map(() => "-"), ...rows].map((cells) => `| ${cells.join(" | ")} |`).join("\n");
  const generated = new RegExp(`(?<=<!-- ${scenario} -->\n).*?(?=<!-- end -->)`, "s");
  writeFileSync(MANUAL, readFileSync(MANUAL, "utf8").replace(generated, `\n${text}\n\n${RUN}\n\n`));
  run("npx", "biome", "format", "--write", MANUAL);
}
