// Usage: npm run bench [-- SCENARIO...]

import { mkdtempSync, rmSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { gzip, recorded, reloads } from "./bench/chrome-json.mjs";
import { command } from "./bench/duckdb.mjs";
import { firefox } from "./bench/firefox.mjs";
import { interaction } from "./bench/interaction.mjs";
import { babeltrace } from "./bench/kernel.mjs";
import { links, requests } from "./bench/links.mjs";
import { loads } from "./bench/loads.mjs";
import { writeResults } from "./bench/manual.mjs";
import { profiles } from "./bench/profiles.mjs";
import { hasPeers } from "./bench/race.mjs";
import { gigabytes, tenfold } from "./bench/scale.mjs";
import { shapes } from "./bench/shapes.mjs";
import { smallFiles } from "./bench/small-files.mjs";
import { timeline } from "./bench/timeline.mjs";
import { stop } from "./lib/run.mjs";
import { setUpChromium } from "./lib/set-up.mjs";
import { buildSite } from "./lib/site.mjs";

const SCENARIOS = new Map(
  Object.entries({
    loads,
    reloads,
    gzip,
    firefox,
    recorded,
    command,
    interaction,
    timeline,
    shapes,
    "small-files": smallFiles,
    gigabytes,
    babeltrace,
    profiles,
    requests,
    links,
    tenfold,
  }),
);

const names = process.argv.length > 2 ? process.argv.slice(2) : [...SCENARIOS.keys()];
const refuse = () => stop(`Choose from: ${[...SCENARIOS.keys()].join(", ")}`);
const chosen = names.map((name) => ({ name, scenario: SCENARIOS.get(name) ?? refuse() }));

await buildSite();
await setUpChromium();
console.log(`${cpus().length} × ${cpus()[0]?.model}`);
if (!hasPeers) console.log("There is no ../shared/bench, so tracedrop is timed alone.");

for (const { name, scenario } of chosen) {
  const folder = mkdtempSync(join(tmpdir(), "tracedrop-"));
  const table = await scenario(folder).finally(() => rmSync(folder, { recursive: true }));
  if (hasPeers) writeResults(name, table);
}
