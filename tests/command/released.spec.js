// What the manual of release 0.1.0 told programs to rely on.

import { readFileSync } from "node:fs";
import { expect, test } from "@playwright/test";
import { command, fixture } from "../support.js";
import { expectToRun, shell } from "./shell.js";

const COMMANDS = `tracedrop report tests/fixtures/build.json
tracedrop report build.json.gz
gzip -dc build.json.gz | tracedrop report - --output build.html
tracedrop report traces/ --section spans --format markdown
tracedrop report run.json --from 1.5s --to 2s --table threads.busy --format csv
tracedrop compare before/ after/ --format markdown --fail-above 10%
tracedrop export before.json --out fleet/host=a
tracedrop export after.json --out fleet/host=b
tracedrop gc-phases gc.log result.md --phase RunGC "Concurrent Sweep"
MPE_EVENTS="ADLB_wkr_put ADLB_wkr_get" tracedrop time-counts adlb.clog2 -1
MPE_EVENTS="'Read input' solve" tracedrop time-counts job.clog2 3
tracedrop completions bash > tracedrop.bash
tracedrop report build.json --from 1s --section spans
tracedrop compare before/ after/ --format markdown
tracedrop report app.strace --section io
tracedrop report gc.log --section gc
tracedrop report job.clog2 --section mpi
tracedrop analyze-joins-all-gcs tests/fixtures/two-heaps.etl --show-n-worst-joins 5
tracedrop analyze-joins-single-gc tests/fixtures/two-heaps.etl --gc-number 7 --kind both --max-heaps 8
tracedrop report build.json --output report.html
tracedrop report build.json --output report.json
tracedrop report report.json --format markdown`;

test("the commands of the released manual still run", () => {
  const run = shell();
  for (const line of COMMANDS.split("\n")) expectToRun(run, line);
});

const columnsOf = (json) =>
  JSON.parse(json).sections.flatMap(({ id: section, blocks }) =>
    blocks.flatMap(({ id, columns = [] }) => columns.map((column) => `${section} ${id} ${column.id} ${column.unit}`)),
  );

for (const [stored, words] of Object.entries({
  build: ["report", fixture("build.json")],
  hotspot: ["report", fixture("hotspot.log")],
  comparison: ["compare", fixture("build.json"), fixture("build-slower.json")],
})) {
  test(`today's report has every column of the released ${stored}.json`, () => {
    const released = columnsOf(readFileSync(fixture(`version-1/${stored}.json`)));
    const today = columnsOf(command(...words, "--format", "json"));
    expect(released.length).toBeGreaterThan(0);
    expect(released.filter((column) => !today.includes(column))).toEqual([]);
  });
}
