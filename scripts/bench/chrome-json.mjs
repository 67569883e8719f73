// Time to the first report on a large Chrome JSON trace, against Perfetto UI.

import { join } from "node:path";
import { hasPeers, judge, loadInARow, race, shared } from "./race.mjs";
import { writeRepeated } from "./repeat.mjs";

const MEGABYTES = 300;
const LOADS = 20;

/**
 * Writes a synthetic trace of events with nested arguments, and gives its exact totals.
 * @param {string} path
 * @param {number} megabytes
 * @returns {{ spans: number, total_ns: number }}
 */
export function writeTrace(path, megabytes) {
  if (hasPeers) return shared("make-trace.mjs", path, `${megabytes}`, "args");
  const event = (/** @type {number} */ n) =>
    `{"ph":"X","cat":"op","name":"op ${n % 1999}","pid":1,"tid":${n % 16},"ts":${n}.125,"dur":7.5,` +
    `"args":{"sequence":${n},"input":{"dims":[[64,3,224],[${n % 97}]],"type":"float"},"stream":7}},\n`;
  const piece = (/** @type {number} */ index) =>
    Array.from({ length: 1000 }, (_, n) => event(index * 1000 + n)).join("");
  const spans = 1000 * writeRepeated(path, megabytes, piece, { head: '{"traceEvents":[', tail: "{}]}" });
  return { spans, total_ns: spans * 7500 };
}

/** @param {string} folder */
export async function chromeJson(folder) {
  const trace = join(folder, "args.json");
  const { spans, total_ns } = writeTrace(trace, MEGABYTES);
  const isExact = (/** @type {import("./race.mjs").Result} */ found) =>
    found.spans === spans && found.total_ns === total_ns;

  console.log(`Chrome JSON, ${MEGABYTES} MB of events with arguments`);
  const ours = await race(trace);
  judge(isExact(ours), `the generator's totals: ${spans} spans, ${total_ns} ns`);
  if (hasPeers) {
    const lead = (await race(trace, "perfetto")).seconds / ours.seconds;
    const growth = (ours.memory_mb ?? Number.NaN) / MEGABYTES;
    judge(lead >= 8, `${lead.toFixed(1)}× sooner than Perfetto UI (at least 8×)`);
    judge(growth <= 0.7, `memory grows by ${growth.toFixed(2)}× the file (at most 0.7×)`);
  }
  const finished = (await loadInARow(trace, LOADS)).filter(isExact).length;
  judge(finished === LOADS, `${finished} of ${LOADS} loads in a row finish with exact totals`);
}
