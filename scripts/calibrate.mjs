// Measures how often `compare` is wrong on recorded runs, by drawing runs from two folders again and again.
// Usage: node scripts/calibrate.mjs UNCHANGED_FOLDER SLOWER_FOLDER SLOWER_ROW [RUNS_PER_SIDE]

import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readdirSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join, resolve } from "node:path";

const DRAWS = 500;
const COMMAND = process.env.TRACEDROP ?? "target/release/tracedrop";
const [unchanged = "", slower = "", slowerRow, runsPerSide = "8"] = process.argv.slice(2);
const count = Number(runsPerSide);

/** @param {string} folder */
const shuffled = (folder) =>
  readdirSync(folder)
    .map((name) => ({ path: resolve(folder, name), place: Math.random() }))
    .sort((a, b) => a.place - b.place)
    .map(({ path }) => path);

/**
 * Compares the first runs of two lists, with a limit of 5%.
 * @param {string[][]} sides
 */
function compare(...sides) {
  const root = mkdtempSync(join(tmpdir(), "tracedrop-calibrate-"));
  const folders = sides.map((runs, side) => {
    const folder = join(root, `${side}`);
    mkdirSync(folder);
    for (const run of runs.slice(0, count)) symlinkSync(run, join(folder, basename(run)));
    return folder;
  });
  const { status, stdout, stderr } = spawnSync(COMMAND, [
    "compare",
    ...folders,
    "--runs",
    "--fail-above",
    "5%",
    "--format",
    "json",
  ]);
  rmSync(root, { recursive: true });
  if (status !== 0 && status !== 3) throw new Error(`${stderr}`);
  /** @type {{ findings: { rule: string, figures: { name?: string } }[], sections: { blocks: { id: string, columns?: { id: string }[], rows: string[][] }[] }[] }} */
  const { findings, sections } = JSON.parse(`${stdout}`);
  const tables = sections.flatMap(({ blocks }) => blocks).filter(({ id }) => id !== "compare.totals");
  const verdicts = tables.flatMap(({ columns, rows }) =>
    columns ? rows.map((row) => row[columns.findIndex(({ id }) => id === "verdict")]) : [],
  );
  const named = findings.find(({ rule }) => rule === "compare.change")?.figures.name;
  return { fails: status === 3, blames: verdicts.some((it) => it === "slower" || it === "faster"), named };
}

const counts = { "false alarms": 0, "a row blamed in unchanged runs": 0, "the row named": 0, "caught and named": 0 };
for (let draw = 0; draw < DRAWS; draw++) {
  const runs = shuffled(unchanged);
  const [same, changed] = [compare(runs, runs.slice(count)), compare(runs, shuffled(slower))];
  counts["false alarms"] += Number(same.fails);
  counts["a row blamed in unchanged runs"] += Number(same.blames);
  counts["the row named"] += Number(changed.named === slowerRow);
  counts["caught and named"] += Number(changed.fails && changed.named === slowerRow);
}
for (const [name, times] of Object.entries(counts)) console.log(`${name}: ${times} of ${DRAWS}`);
