// Scores the first finding on recordings with a planted problem: `node scripts/score.mjs FOLDER...`.
// tests/planted/README.md describes each folder's cases.json. TRACEDROP names the command to run.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";

/** @typedef {{ rule: string, title: string, text: string, advice?: string, tone: string }} Finding */
/** @typedef {{ input: string, truth: string, names: string, never?: string | null, healthy?: boolean }} Case */

const command = process.env.TRACEDROP ?? "target/release/tracedrop";

/** @param {string} path @returns {Finding[]} */
function findingsOf(path) {
  const flags = ["report", path, "--section", "summary", "--format", "json"];
  return JSON.parse(execFileSync(command, flags, { encoding: "utf8", maxBuffer: 1 << 28 })).findings;
}

/** @param {Case} expected @param {Finding[]} findings */
function faultOf({ names, never, healthy }, findings) {
  const verdict = findings.find(({ rule }) => !rule.startsWith("data."));
  if (healthy && findings.some(({ tone }) => tone === "warning")) return "a healthy trace gets a warning";
  if (healthy === false && verdict?.tone !== "warning") return "the verdict does not warn";
  if (!verdict || !new RegExp(names, "i").test(verdict.text)) return "the verdict does not name the cause";
  const isForbidden = (/** @type {Finding} */ it) => new RegExp(never ?? "", "i").test(`${it.title} ${it.text}`);
  return never && findings.some(isForbidden) ? "a finding names a wrong cause" : undefined;
}

let [right, total] = [0, 0];
for (const folder of process.argv.slice(2)) {
  for (const expected of JSON.parse(readFileSync(join(folder, "cases.json"), "utf8"))) {
    const findings = findingsOf(join(folder, expected.input));
    const fault = faultOf(expected, findings);
    console.log(`${fault ? `WRONG (${fault})` : "right"}: ${expected.input}\n  truth: ${expected.truth}`);
    for (const { rule, tone, title, text } of findings) console.log(`  ${tone} ${rule}: ${title} ${text}`);
    [right, total] = [right + (fault ? 0 : 1), total + 1];
  }
}
console.log(`${right} of ${total} are right.`);
process.exitCode = right === total ? 0 : 1;
