// The time from the drop to the painted report in every format, beside a peer.

import { rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { writeTrace } from "./chrome-json.mjs";
import { INPUTS } from "./inputs.mjs";
import { judge } from "./manual.mjs";
import { hasPeers, inTurns, race } from "./race.mjs";

const MEGABYTES = 200;
const PEERS = { perfetto: "Perfetto UI", read: "only reading", "json-parse": "`JSON.parse`" };

/**
 * Judges a figure, and words it for the table.
 * @param {string} subject
 * @param {number} value
 * @param {{ least?: number | undefined, most?: number | undefined }} target
 */
function cell(subject, value, { least, most }) {
  const figure = `${value.toFixed(value < 5 ? 2 : 1)}×`;
  if (least === undefined && most === undefined) return figure;
  const holds = value >= (least ?? 0) && value <= (most ?? Number.POSITIVE_INFINITY);
  judge(holds, `${subject}: ${figure} (${most ? "at most" : "at least"} ${least ?? most}×)`);
  return `${figure} (${holds ? "meets" : "misses"} ${least ?? most}×)`;
}

/**
 * @param {import("./inputs.mjs").Input} input
 * @param {string} trace
 * @param {string} json the file for `JSON.parse`
 */
async function row({ title, write, peer, lead, coldLead, memory, megabytes = MEGABYTES }, trace, json) {
  console.log(title);
  const spans = write(trace, megabytes);
  const loads = [() => race(trace, "tracedrop", 1)];
  if (hasPeers) loads.push(() => race(peer === "json-parse" ? json : trace, peer, 1));
  if (hasPeers && peer === "perfetto") loads.push(() => race(trace, "tracedrop", 1, 0));
  const [ours, theirs, cold] = await inTurns(loads);
  const size = statSync(trace).size / 1e6;
  rmSync(trace);
  if (spans) judge(ours?.spans === spans, `${title}: the generator's ${spans} spans`);
  if (!ours || !theirs) return [];
  return [
    title,
    Math.round(size),
    `${ours.seconds.toFixed(2)} s`,
    `${PEERS[peer]}: ${theirs.seconds.toFixed(2)} s`,
    cell(`${title}, warm`, ours.mb_per_s / theirs.mb_per_s, { least: lead }),
    cold ? cell(`${title}, cold`, cold.mb_per_s / theirs.mb_per_s, { least: coldLead }) : "",
    cell(`${title}, memory`, (ours.memory_mb ?? Number.NaN) / size, { most: memory }),
  ];
}

/** @param {string} folder */
export async function loads(folder) {
  const json = join(folder, "args.json");
  writeTrace(json, MEGABYTES);
  const titles = ["input", "MB", "tracedrop", "peer", "warm ratio", "cold ratio", "memory"];
  /** @type {import("./manual.mjs").Table} */
  const rows = [titles];
  for (const input of INPUTS.filter(({ isReal }) => hasPeers || !isReal))
    rows.push(await row(input, join(folder, "trace"), json));
  return rows;
}
