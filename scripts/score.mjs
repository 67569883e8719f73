// Scores the first finding on recordings with a planted problem: `node scripts/score.mjs FOLDER...`.
// tests/planted/README.md describes each folder's cases.json. TRACEDROP names the command to run.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { faultOf } from "./lib/planted.mjs";

const command = process.env.TRACEDROP ?? "target/release/tracedrop";

/** @param {string} path @returns {import("./lib/planted.mjs").Finding[]} */
function findingsOf(path) {
  const flags = ["report", path, "--section", "summary", "--format", "json"];
  return JSON.parse(execFileSync(command, flags, { encoding: "utf8", maxBuffer: 1 << 28 })).findings;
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
